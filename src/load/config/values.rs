//! The values of the Helm chart, read as the config that the chart makes of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Config, MAX_CONFIG_BYTES, secret};
use crate::Error;
use crate::base::yaml::{self, Node};
use crate::base::{disk, encoding};
use crate::engine::catalog::Catalog;
use crate::engine::report::pack_of;

/// What the chart adds to `config`.
const DEFAULTS: &str = "{apiVersion: celpack.dev/v1, kind: Config, packs: [builtin: '*']}";

/// One file of the chart's values.
#[derive(Debug)]
pub struct ChartValues {
    config: Config,
    written: Value,
    /// Holds `files`, which the config's relative paths name.
    _directory: TempDir,
}

impl ChartValues {
    /// Reads `config` and `files`, and leaves the other keys to Helm.
    pub fn from_path(path: &Path) -> Result<Self, Error> {
        let bytes = disk::read_file_or_pipe(path, MAX_CONFIG_BYTES)?;
        let name = path.display().to_string();
        let blank = Config {
            is_sensitive: secret::may_be_in(&encoding::decode(&name, &bytes)?),
            ..Config::default()
        };
        let values = yaml::document(&name, &bytes).and_then(|it| Self::read(&it, &blank));
        values.map_err(|error| blank.without_credentials(error))
    }

    fn read(values: &Node, blank: &Config) -> Result<Self, Error> {
        if values.as_map().is_none() || values.get("apiVersion").is_some() {
            let error = values.error("expected the values of the Helm chart");
            return Err(error.with_hint("they hold the config under the key `config`"));
        }
        let directory = TempDir::new().map_err(disk::failed("write", &std::env::temp_dir()))?;
        if let Some(files) = values.get("files") {
            write_files(files, directory.path())?;
        }
        let defaults = yaml::document("the chart's defaults", DEFAULTS.as_bytes())?;
        let node = match values.get("config") {
            Some(config) => config.clone().with_defaults(&defaults),
            None => defaults,
        };
        Ok(Self {
            config: blank.with_document(&node, directory.path())?,
            written: node.to_json(),
            _directory: directory,
        })
    }

    /// It can be loaded for as long as these values live.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Whether the chart makes an acting account.
    pub fn grants_actions(&self) -> bool {
        let mut entries = self.config.document.packs.iter();
        entries.any(|entry| !entry.actions.is_empty())
    }

    /// The further values that hand `manifests` to a release in `namespace`.
    pub fn access(&self, namespace: &str, catalog: &Catalog, manifests: &[Value]) -> Value {
        // The chart refuses the manifests once any of these has changed.
        let made_for = json!({
            "appVersion": env!("CARGO_PKG_VERSION"),
            "namespace": namespace,
            "config.packs": self.written.get("packs"),
            "config.exclude": self.written.get("exclude"),
            "config.genericGroups": self.written.get("genericGroups"),
            "config.execution.exemptPaths": self.written.pointer("/execution/exemptPaths"),
        });
        // An image that is mounted becomes a `volume`, whose actions need its content digest.
        let acting = Vec::from_iter(catalog.actions().map(|action| pack_of(action.id())));
        let packs = catalog.packs().iter().map(|pack| pack.verified());
        let pins = packs
            .filter(|it| it.manifest_digest().is_some() && acting.contains(&it.manifest().name()))
            .map(|it| (it.manifest().name(), it.content_digest().to_string()));
        json!({"access": {
            // As text, since Helm drops a null from its values.
            "madeFor": made_for.to_string(),
            "contentDigests": BTreeMap::from_iter(pins),
            "manifests": manifests,
        }})
    }
}

fn write_files(files: &Node, directory: &Path) -> Result<(), Error> {
    for (name, text) in files.deserialize::<BTreeMap<String, String>>()? {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        if name.is_empty() || name.starts_with('.') || !name.chars().all(is_allowed) {
            return Err(files.error(format!("`{name}` is not the plain name of a file")));
        }
        let path = directory.join(name);
        fs::write(&path, text).map_err(disk::failed("write", &path))?;
    }
    Ok(())
}
