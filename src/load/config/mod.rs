//! The admin's config, and the catalog that it describes: loaded once, or kept up to date.

pub(super) mod document;
pub(crate) mod plugins;
mod prometheus;
mod secret;
pub(crate) mod values;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

use document::{Document, PackEntry};
pub use plugins::Phase;
use plugins::Plugins;
pub use prometheus::Prometheus;

pub use super::loader::snapshot::{PackStatus, Snapshot};
pub use super::reload::{Handle, Reloader};
use crate::base::disk;
use crate::base::json::drop_nulls;
use crate::base::{encoding, yaml};
use crate::engine::action::Execution;
use crate::engine::catalog::Pack;
use crate::supply::files::Digest;
use crate::supply::source::Builtins;
use crate::{Error, Location};

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// Which packs to load, whose signatures to trust, and what each pack may do. Cloning is cheap.
///
/// Reading one checks only its shape. Keys and packs are read by [`load`](Self::load).
///
/// ```
/// # fn main() -> Result<(), celpack::Error> {
/// let config = celpack::config::Config::from_yaml(
///     "{apiVersion: celpack.dev/v1, kind: Config, packs: [builtin: workloads]}",
/// )?;
/// let catalog = config.load_blocking()?;
/// assert_eq!(catalog.packs().len(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    pub(super) document: Arc<Document>,
    pub(super) builtins: Builtins,
    pub(super) compiled: Vec<Pack>,
    origin: Origin,
    /// The digest of the text, if the config says no more than that did.
    digest: Option<Digest>,
    /// Whether the text may hold a credential, so that errors must not quote it.
    is_sensitive: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Origin {
    /// A file, which a reload reads again.
    File(PathBuf),
    Text,
    /// Nobody wrote it as text, so a line of it would tell them nothing.
    Value,
}

impl Config {
    /// Reads a config file. Paths in it are relative to its directory.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not a config.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_file(path, &disk::read_file_or_pipe(path, MAX_CONFIG_BYTES)?)
    }

    /// Reads a config from YAML or JSON. Paths in it are relative to the working directory.
    ///
    /// # Errors
    ///
    /// If the text is not a config.
    pub fn from_yaml(text: &str) -> Result<Self, Error> {
        Self::parse("config", text.as_bytes(), Path::new(""))
    }

    /// Makes a config from a value of the file's shape, such as part of a custom resource.
    ///
    /// `apiVersion` and `kind` may be left out, and a null counts as absent.
    ///
    /// # Errors
    ///
    /// If the value is not a config.
    pub fn from_value(value: &impl Serialize) -> Result<Self, Error> {
        let mut value = serde_json::to_value(value).map_err(|e| Error::invalid(e.to_string()))?;
        drop_nulls(&mut value);
        if let Some(map) = value.as_object_mut() {
            map.entry("apiVersion").or_insert("celpack.dev/v1".into());
            map.entry("kind").or_insert("Config".into());
        }
        Ok(Self {
            origin: Origin::Value,
            ..Self::from_yaml(&format!("{value:#}"))?
        })
    }

    /// The packs that ship with celpack, with **every grant and action**.
    pub fn builtin() -> Self {
        Self::default().and_builtins(&[])
    }

    /// An author's own directories, with **no signature check, and every grant and action**.
    pub fn dangerously_unsigned(directories: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self::with_every_grant(directories.into_iter().map(|directory| PackEntry {
            unsigned: Some(directory.into()),
            ..PackEntry::default()
        }))
    }

    /// Lets `builtin:` name the application's own packs too, as [`include_packs!`] gives them.
    ///
    /// [`include_packs!`]: crate::include_packs
    #[must_use]
    pub fn with_builtins(mut self, builtins: Builtins) -> Self {
        self.builtins = self.builtins.and(builtins);
        self
    }

    /// Adds a ready-made pack, such as one of the application's Rust rules, to every catalog.
    #[must_use]
    pub fn with_pack(mut self, pack: Pack) -> Self {
        self.compiled.push(pack);
        self
    }

    /// The server that answers `promql` queries, if there is one.
    pub fn prometheus(&self) -> Option<&Prometheus> {
        self.document.prometheus.as_ref()
    }

    /// The terms for changing a cluster.
    pub fn execution(&self) -> &Execution {
        &self.document.execution
    }

    /// The gRPC plugins to use.
    pub(crate) fn plugins(&self) -> &Plugins {
        &self.document.plugins
    }

    /// Adds the signers, packs and registries of `more`, as a command's flags add to its config.
    #[must_use]
    pub(crate) fn extended(mut self, more: &Self) -> Self {
        let (ours, theirs) = (Arc::make_mut(&mut self.document), &more.document);
        ours.trust.extend_from_slice(&theirs.trust);
        ours.packs.extend_from_slice(&theirs.packs);
        ours.registries.extend_from_slice(&theirs.registries);
        self.is_sensitive |= more.is_sensitive;
        // A reload from the file would lose the additions.
        (self.origin, self.digest) = (Origin::Value, None);
        self
    }

    /// Adds the built-in packs, with every grant and action, but for those whose names are `taken`.
    pub(crate) fn and_builtins(self, taken: &[&str]) -> Self {
        let names = self.builtins.names().filter(|name| !taken.contains(name));
        let builtins = Self::with_every_grant(names.map(|name| PackEntry {
            builtin: Some(name.to_owned()),
            ..PackEntry::default()
        }));
        self.extended(&builtins)
    }

    /// The entries of `packs` and their numbers, with `builtin: '*'` spelt out.
    pub(super) fn entries(&self) -> Vec<(usize, yaml::Spanned<PackEntry>)> {
        let written = &self.document.packs;
        let is_listed = |name: &str| {
            let mut names = written
                .iter()
                .flat_map(|it| [&it.builtin, &it.name])
                .flatten();
            names.any(|listed| listed == name)
        };
        let mut entries = Vec::new();
        for (number, entry) in (1..).zip(written) {
            if !entry.is_every_builtin() || entry.is_particular() {
                entries.push((number, entry.clone()));
                continue;
            }
            for name in self.builtins.names().filter(|name| !is_listed(name)) {
                let builtin = Some(name.to_owned());
                entries.push((number, entry.clone().map(|it| PackEntry { builtin, ..it })));
            }
        }
        entries
    }

    fn from_file(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let base = path.parent().unwrap_or(path);
        Ok(Self {
            origin: Origin::File(path.to_owned()),
            ..Self::parse(&path.display().to_string(), bytes, base)?
        })
    }

    /// The config that the file now holds, if it has changed.
    pub(super) fn reread(&self) -> Result<Option<Self>, Error> {
        let Origin::File(path) = &self.origin else {
            return Ok(None);
        };
        let bytes = disk::read(path, MAX_CONFIG_BYTES)?;
        if Some(Digest::of(&bytes)) == self.digest {
            return Ok(None);
        }
        Ok(Some(Self {
            builtins: self.builtins.clone(),
            compiled: self.compiled.clone(),
            ..Self::from_file(path, &bytes)?
        }))
    }

    /// Whether `other` is known to ask for the same, as an operator's does on most reconciles.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|config| {
            let identities = config
                .compiled
                .iter()
                .map(|pack| ptr::from_ref(pack.verified()));
            (config.digest, &config.origin, Vec::from_iter(identities))
        });
        self.digest.is_some() && ours == theirs && self.builtins.is_same_as(&other.builtins)
    }

    fn parse(name: &str, bytes: &[u8], base: &Path) -> Result<Self, Error> {
        if bytes.len() as u64 > MAX_CONFIG_BYTES {
            return Err(Error::invalid(disk::too_large(MAX_CONFIG_BYTES)).context(name));
        }
        let text = encoding::decode(name, bytes)?;
        let config = Self {
            digest: Some(Digest::of(bytes)),
            is_sensitive: secret::may_be_in(&text),
            ..Self::default()
        };
        let read = yaml::document(name, bytes).and_then(|node| config.with_document(&node, base));
        read.map_err(|error| config.without_credentials(error))
    }

    fn with_document(&self, node: &yaml::Node, base: &Path) -> Result<Self, Error> {
        let mut document = Document::read(node)?;
        document.resolve_paths(base);
        Ok(Self {
            document: Arc::new(document),
            ..self.clone()
        })
    }

    fn with_every_grant(entries: impl Iterator<Item = PackEntry>) -> Self {
        let mut config = Self::default();
        Arc::make_mut(&mut config.document).packs = Vec::from_iter(entries.map(|mut entry| {
            entry.has_every_grant = true;
            entry.into()
        }));
        config
    }

    /// Points an error at an entry of the file.
    pub(super) fn blame<T>(&self, entry: &yaml::Spanned<T>, error: Error) -> Error {
        self.without_credentials(match entry.location() {
            Some(place) if self.origin != Origin::Value => error.at(place),
            _ => error,
        })
    }

    /// Keeps an error's place, but not the text there if that could be a credential.
    pub(super) fn without_credentials(&self, error: Error) -> Error {
        match error.location().filter(|_| self.is_sensitive).cloned() {
            Some(at) => error.at(Location::unquoted(at.file(), at.line(), at.column())),
            None => error,
        }
    }
}

/// No packs, and nobody trusted.
impl Default for Config {
    fn default() -> Self {
        Self {
            document: Arc::default(),
            builtins: Builtins::standard(),
            compiled: Vec::new(),
            origin: Origin::Text,
            digest: None,
            is_sensitive: false,
        }
    }
}

impl JsonSchema for Config {
    fn schema_name() -> Cow<'static, str> {
        Document::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Document::json_schema(generator)
    }
}
