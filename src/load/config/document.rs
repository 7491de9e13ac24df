//! The admin's file, as it is written.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::plugins::Plugins;
use super::prometheus::Prometheus;
use super::secret::Secret;
use crate::Error;
use crate::base::duration;
use crate::base::json::present;
use crate::base::yaml::{Node, Ordered, Spanned};
use crate::engine::action::{self, Execution};
use crate::engine::scope::Access;
use crate::engine::select::SilenceEntry;
use crate::supply::files::Digest;
use crate::supply::pack::ApiVersion;
use crate::supply::source::reference::{is_host, is_repository};
use crate::supply::trust::pem;

/// Entries under each of `trust`, `packs`, `registries` and `silence`. Each pack is compiled and kept.
const MAX_ENTRIES: usize = 1024;

/// Which packs to load, whose signatures to trust, and what each pack may do.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Config")]
pub(crate) struct Document {
    #[serde(rename = "apiVersion")]
    _api_version: ApiVersion,
    #[serde(rename = "kind")]
    _kind: Kind,
    /// The signers that may vouch for packs.
    #[serde(default)]
    pub(crate) trust: Vec<Spanned<SignerEntry>>,
    /// The packs to load.
    #[serde(default)]
    pub(crate) packs: Vec<Spanned<PackEntry>>,
    /// Content or manifest digests that are refused, whoever signed them.
    #[serde(default)]
    pub(crate) revoked: Vec<Digest>,
    /// A directory that keeps pulled packs, so that they load while their registry is down.
    pub(crate) cache: Option<PathBuf>,
    /// What no rule sees.
    #[serde(default)]
    pub(crate) exclude: Exclude,
    /// Findings that are only listed as silenced, and get no plan.
    #[serde(default)]
    pub(crate) silence: Vec<Spanned<SilenceEntry>>,
    /// Whether an object's `celpack.dev/ignore` annotation silences its findings. The default is true.
    pub(crate) silence_by_annotation: Option<bool>,
    /// How to reach registries.
    #[serde(default)]
    pub(crate) registries: Vec<RegistryEntry>,
    /// The API groups that rules for any kind may read. The default is every custom group.
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "Vec<String>")]
    pub(crate) generic_groups: Option<Vec<String>>,
    /// Bounds on one evaluation.
    #[serde(default)]
    pub(crate) limits: Limits,
    /// The server that answers `promql` queries.
    pub(crate) prometheus: Option<Prometheus>,
    /// The terms for changing a cluster.
    #[serde(default)]
    pub(crate) execution: Execution,
    /// The gRPC plugins to use.
    #[serde(default)]
    pub(crate) plugins: Plugins,
}

impl Document {
    pub(crate) fn read(node: &Node) -> Result<Self, Error> {
        ApiVersion::check(node)?;
        for key in ["trust", "packs", "registries", "silence"] {
            let entries = node.get(key).and_then(Node::as_list).unwrap_or_default();
            if let Some(excess) = entries.get(MAX_ENTRIES) {
                return Err(excess.error(format!("`{key}` has more than {MAX_ENTRIES} entries")));
            }
        }
        node.deserialize()
    }

    /// Makes every path relative to the file's directory.
    pub(crate) fn resolve_paths(&mut self, base: &Path) {
        let resolve = |path: &mut PathBuf| *path = base.join(&*path);
        self.cache.iter_mut().for_each(resolve);
        for registry in &mut self.registries {
            let paths = registry.ca_file.iter_mut().chain(&mut registry.pull_secret);
            paths.for_each(resolve);
        }
        if let Some(prometheus) = &mut self.prometheus {
            let paths = prometheus.ca_file.iter_mut();
            paths
                .chain(&mut prometheus.bearer_token_file)
                .for_each(resolve);
        }
        let trust = self.trust.drain(..).map(|entry| {
            entry.map(|mut entry| {
                if let Some(Material::Path(path)) = &mut entry.key {
                    resolve(path);
                }
                let roots = entry.keyless.iter_mut().flat_map(|k| &mut k.trusted_root);
                roots.for_each(resolve);
                entry
            })
        });
        self.trust = trust.collect();
        let packs = self.packs.drain(..).map(|entry| {
            entry.map(|mut entry| {
                entry
                    .volume
                    .iter_mut()
                    .chain(&mut entry.layout)
                    .for_each(resolve);
                entry
            })
        });
        self.packs = packs.collect();
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[schemars(inline)]
enum Kind {
    #[default]
    Config,
}

/// A signer, with one of `key` and `keyless`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Signer")]
pub(crate) struct SignerEntry {
    /// What reports call the signer.
    pub(crate) name: String,
    /// A public key: a path, or PEM text.
    #[schemars(with = "Option<String>")]
    pub(crate) key: Option<Material>,
    /// A Sigstore identity.
    pub(crate) keyless: Option<Keyless>,
    /// The packs that it may vouch for, where `*` stands for any text. The default is all.
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "Vec<String>")]
    pub(crate) packs: Option<Vec<String>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub(crate) enum Material {
    Path(PathBuf),
    Text(Secret),
}

impl From<String> for Material {
    fn from(text: String) -> Self {
        // Errors quote a path, so anything that may be a mispasted private key is not one.
        let is_base64 = text.starts_with(pem::ENCODED_START) || text.trim().contains('\n');
        if text.contains("-----") || is_base64 {
            Self::Text(Secret(text))
        } else {
            Self::Path(text.into())
        }
    }
}

/// An identity, with one of `subject` and `subjectPattern`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(not(feature = "keyless"), expect(dead_code))]
pub(crate) struct Keyless {
    /// The OIDC issuer, such as `https://token.actions.githubusercontent.com`.
    pub(crate) issuer: String,
    /// The certificate's subject: an email address, or a workflow's URL.
    pub(crate) subject: Option<String>,
    /// A regular expression that must match the whole subject.
    pub(crate) subject_pattern: Option<String>,
    /// A `trusted_root.json`. The default is that of Sigstore's public instance, as compiled in.
    pub(crate) trusted_root: Option<PathBuf>,
}

/// A pack, with one of `image`, `volume`, `layout` and `builtin`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "PackSource")]
pub(crate) struct PackEntry {
    /// An image, pinned by digest.
    pub(crate) image: Option<String>,
    /// Another repository that holds the image's signatures, as `COSIGN_REPOSITORY` named it.
    pub(crate) signature_repository: Option<String>,
    /// A directory with an in-band signature. It needs `name` or `contentDigest`.
    pub(crate) volume: Option<PathBuf>,
    /// An OCI layout. It needs `digest`, or to end in `@` and the digest.
    pub(crate) layout: Option<PathBuf>,
    /// The digest of the image's manifest within `layout`.
    pub(crate) digest: Option<Digest>,
    /// The name of a pack that is compiled in, or `*` for each that no other entry names.
    pub(crate) builtin: Option<String>,
    /// The name that the pack must have.
    pub(crate) name: Option<String>,
    /// The oldest version that is admitted.
    pub(crate) min_version: Option<String>,
    /// The SHA-256 that the pack's `pack.sum` must have.
    pub(crate) content_digest: Option<Digest>,
    /// How many distinct signers must vouch for the pack. The default is 1.
    pub(crate) threshold: Option<NonZeroUsize>,
    /// Values for the pack's settings.
    pub(crate) settings: Ordered<Spanned<serde_json::Value>>,
    /// Rules to leave out.
    pub(crate) disable: Vec<Spanned<String>>,
    /// By a detection's name, how long its `when` must hold, in place of its own `for`.
    #[serde(rename = "for")]
    pub(crate) waits: Ordered<duration::Duration>,
    /// The actions that may be used. The default is none.
    pub(crate) actions: Vec<Spanned<action::Grant>>,
    /// What the pack may read beyond the usual. The default is nothing.
    pub(crate) grants: Vec<Access>,
    /// Apply the pack's Redaction documents to the output of every pack.
    pub(crate) redact_all: bool,
    /// An author's directory. No file can set this, nor the next.
    #[serde(skip)]
    pub(crate) unsigned: Option<PathBuf>,
    #[serde(skip)]
    pub(crate) has_every_grant: bool,
}

impl PackEntry {
    pub(crate) fn is_every_builtin(&self) -> bool {
        self.builtin.as_deref() == Some("*")
    }

    /// Whether the entry says something that can hold for only one pack.
    pub(crate) fn is_particular(&self) -> bool {
        self.name.is_some()
            || self.min_version.is_some()
            || !self.waits.is_empty()
            || self.content_digest.is_some()
            || !(self.settings.is_empty() && self.disable.is_empty() && self.actions.is_empty())
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Exclude {
    /// Namespaces whose objects are left out.
    pub(crate) namespaces: Vec<Spanned<String>>,
}

/// How to reach one registry.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Registry")]
#[cfg_attr(not(feature = "oci"), expect(dead_code))]
pub(crate) struct RegistryEntry {
    /// Its host and port, as an image's reference gives them.
    pub(crate) host: Spanned<String>,
    /// Speak HTTP without TLS.
    #[serde(default)]
    pub(crate) plain_http: bool,
    /// PEM certificates to trust beside the system's.
    pub(crate) ca_file: Option<PathBuf>,
    /// A mounted `kubernetes.io/dockerconfigjson` Secret, or its file. The default is Docker's config.
    pub(crate) pull_secret: Option<PathBuf>,
    /// A proxy's URL. The default follows `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.
    pub(crate) proxy: Option<Secret>,
    /// Other hosts whose token service may be sent the login.
    #[serde(default)]
    pub(crate) token_hosts: Vec<String>,
    /// Registries to try first, each as `HOST` or `HOST/PREFIX`.
    #[serde(default)]
    pub(crate) mirrors: Vec<Spanned<String>>,
    /// The time for all of one pull. The default is 30s.
    pub(crate) timeout: Option<duration::Duration>,
}

impl RegistryEntry {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if !is_host(&self.host) {
            return Err(self.host.error("expected a host, with no scheme or path"));
        }
        let is_mirror = |text: &str| match text.split_once('/') {
            Some((host, prefix)) => is_host(host) && is_repository(prefix),
            None => is_host(text),
        };
        match self.mirrors.iter().find(|mirror| !is_mirror(mirror)) {
            Some(mirror) => Err(mirror.error("expected HOST or HOST/PREFIX, with no scheme")),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Limits {
    /// The work that one evaluation may do, in units of about one operator.
    pub(crate) cost: Option<std::num::NonZeroU64>,
    /// The bytes of strings, lists and maps that one evaluation may build.
    pub(crate) memory: Option<NonZeroUsize>,
    /// How many times the default work, findings and bytes each pack may use in all.
    pub(crate) budget: Option<std::num::NonZeroU64>,
}
