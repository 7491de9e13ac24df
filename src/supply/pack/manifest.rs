//! `pack.yaml`.

use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;

use super::ApiVersion;
use super::resource::{ResourceName, is_api_version};
use crate::Error;
use crate::base::text::is_dns_label;
use crate::base::yaml::{self, Node, Ordered, Spanned};
use crate::supply::files::{Files, MANIFEST};

/// The longest name of a pack: that of a DNS label, since it becomes part of Kubernetes names.
const MAX_NAME_BYTES: usize = 63;

super::kind!(Pack);

/// What a pack says of itself, in `pack.yaml`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Manifest {
    #[serde(rename = "apiVersion")]
    _api_version: ApiVersion,
    #[serde(rename = "kind")]
    _kind: Kind,
    /// Lowercase letters, digits and hyphens. It begins the id of each of the pack's documents.
    pub(crate) name: Spanned<String>,
    /// A semantic version, such as 1.0.0.
    pub(crate) version: Spanned<String>,
    /// What the pack is for, in a sentence.
    description: String,
    /// API versions, such as `apps/v1`. On a cluster, the pack is active only if all are served.
    #[serde(default)]
    pub(crate) requires: Vec<Spanned<String>>,
    /// Kinds that the pack knows so well that `fallback` rules stay quiet on them.
    #[serde(default)]
    pub(crate) covers: Vec<ResourceName>,
    /// The oldest celpack that can read the pack.
    #[serde(rename = "minEngine")]
    _min_engine: Option<String>,
    /// A JSON Schema for each value that the admin may override.
    #[serde(default)]
    pub(crate) settings: Ordered<Spanned<serde_json::Value>>,
}

impl Manifest {
    pub(crate) fn read(files: &Files) -> Result<Self, Error> {
        let file = files.label(MANIFEST);
        let bytes = files.get(MANIFEST).ok_or_else(|| {
            Error::invalid(format!("{file} is missing, so this is not a pack"))
                .with_hint("`celpack new DIR` starts one")
        })?;
        let documents = yaml::documents(&file, bytes)?;
        let Some((document, others)) = documents.split_first() else {
            return Err(Error::invalid(format!("{file} is empty")));
        };
        // First, so that a key from a later format is not reported as a typing slip.
        check_engine(document)?;
        ApiVersion::check(document)?;
        if let Some(other) = others.first() {
            return Err(other
                .error(format!("{MANIFEST} holds only the manifest"))
                .with_hint("move other documents to any other .yaml file"));
        }

        let manifest: Self = document.deserialize()?;
        manifest.validate()?;
        Ok(manifest)
    }

    fn validate(&self) -> Result<(), Error> {
        if !is_dns_label(&self.name) {
            return Err(self.name.error(format!(
                "a pack's name is at most {MAX_NAME_BYTES} lowercase letters, digits and inner hyphens"
            )));
        }
        self.semantic_version()?;
        match self.requires.iter().find(|api| !is_api_version(api)) {
            Some(api) => Err(api.error("expected an API version, such as `v1` or `apps/v1`")),
            None => Ok(()),
        }
    }

    /// The pack's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The pack's semantic version.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub(crate) fn semantic_version(&self) -> Result<Version, Error> {
        Version::parse(&self.version).map_err(|_| self.version.error(EXPECTED_VERSION))
    }

    /// What the pack is for.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The API versions that a cluster must serve for the pack to be active.
    pub fn requires(&self) -> impl Iterator<Item = &str> {
        self.requires.iter().map(|api| api.as_str())
    }
}

pub(crate) const EXPECTED_VERSION: &str = "expected a version of three numbers, such as 1.2.0";

fn check_engine(document: &Node) -> Result<(), Error> {
    const ENGINE: &str = env!("CARGO_PKG_VERSION");
    let Some(node) = document.get("minEngine") else {
        return Ok(());
    };
    let needed = node.as_str().and_then(|text| Version::parse(text).ok());
    let needed = needed.ok_or_else(|| node.error(EXPECTED_VERSION))?;
    if Version::parse(ENGINE).is_ok_and(|engine| engine.cmp_precedence(&needed).is_ge()) {
        Ok(())
    } else {
        Err(node.error(format!(
            "this pack needs celpack {needed} or later, and this is {ENGINE}"
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = "apiVersion: celpack.dev/v1\nkind: Pack\nname: memory\nversion: 1.0.0\n\
                        description: Memory.\nrequires: [v1, apps/v1]\nminEngine: 0.1.0\n";

    fn read(text: &str) -> Result<Manifest, Error> {
        Manifest::read(&Files::new("dir", [(MANIFEST, text)]).unwrap())
    }

    #[test]
    fn a_manifest_is_read() {
        let manifest = read(GOOD).unwrap();
        assert_eq!((manifest.name(), manifest.version()), ("memory", "1.0.0"));
        assert_eq!(Vec::from_iter(manifest.requires()), ["v1", "apps/v1"]);
    }

    #[test]
    fn a_later_format_asks_for_a_later_engine() {
        let error = read("apiVersion: celpack.dev/v9\nnovelty: 1\nminEngine: 99.0.0").unwrap_err();
        assert!(error.message().contains("needs celpack 99.0.0 or later"));
    }

    #[test]
    fn each_fault_is_located() {
        for (from, to, line) in [
            ("dev/v1", "dev/v2", 1),
            ("Pack", "Config", 2),
            ("memory", "a/b", 3),
            ("memory", "-a", 3),
            ("1.0.0", "v1.0.0", 4),
            ("description", "descripton", 5),
            ("apps/v1", "apps", 6),
            ("0.1.0", "0.1", 7),
            ("0.1.0\n", "0.1.0\n---\nkind: Detection", 9),
        ] {
            let error = read(&GOOD.replace(from, to)).unwrap_err();
            let at = error.location().unwrap();
            assert_eq!((at.file(), at.line()), ("dir/pack.yaml", line), "{error}");
        }
    }
}
