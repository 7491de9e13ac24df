//! Field types of Kubernetes kinds: built-in ones from a table, custom ones from their CRDs.

pub(crate) mod builtin;
mod crd;
mod openapi;
mod shape;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::Error;
use crate::language::object::group_of;
use crd::CrdFile;
pub(crate) use crd::crds_in;
pub(crate) use shape::{Field, Properties, Schema};

/// The kinds whose fields are known.
///
/// It starts with the kinds that kube-apiserver serves, and costs nothing until one is looked up.
/// Where two sources define a kind, the one added later wins. A CRD cannot redefine a built-in kind.
#[derive(Clone, Debug, Default)]
pub struct Schemas {
    sources: Vec<Source>,
    /// Whether each added kind is namespaced, by its group and its name.
    scopes: OnceLock<HashMap<(String, String), bool>>,
}

#[derive(Clone, Debug)]
enum Source {
    File(Arc<CrdFile>),
    Crd(Arc<[Definition]>),
    Server(Arc<[Definition]>),
}

/// One version of one kind.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub(crate) group: String,
    pub(crate) version: String,
    pub(crate) kind: String,
    pub(crate) schema: Schema,
    resource: Option<Resource>,
}

/// How the API server addresses a kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Resource {
    pub(crate) plural: String,
    pub(crate) namespaced: bool,
    /// No CRD was at hand, so the plural follows English, and `namespaced` is true.
    pub(crate) guessed: bool,
}

impl Schemas {
    /// The built-in kinds only.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the CRDs in a YAML or JSON file, which is parsed only once one of them is needed.
    pub(crate) fn add_crd_file(&mut self, name: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        let file = CrdFile::new(name.into(), bytes.into());
        self.add([Source::File(Arc::new(file))]);
    }

    /// Adds one `apiextensions.k8s.io/v1` CustomResourceDefinition.
    ///
    /// # Errors
    ///
    /// If it lacks a group, a kind, a plural or a version.
    pub fn add_crd(&mut self, crd: &Value) -> Result<(), Error> {
        let definitions = crd::definitions(crd).map_err(Error::invalid)?;
        self.add([Source::Crd(definitions.into())]);
        Ok(())
    }

    /// Adds the kinds in an API server's document for one group and version, such as
    /// `/openapi/v3/apis/apps/v1`. Unlike a CRD, it does replace built-in kinds.
    pub(crate) fn add_openapi(&mut self, document: &Value) {
        let definitions = openapi::definitions(document);
        self.add([Source::Server(definitions.into())]);
    }

    /// Adds all that was added to `other`.
    pub(crate) fn extend(&mut self, other: &Self) {
        self.add(other.sources.iter().cloned());
    }

    fn add(&mut self, sources: impl IntoIterator<Item = Source>) {
        self.sources.extend(sources);
        self.scopes.take();
    }

    /// The schema of a kind, if it is known. For `group/*`, that of the preferred version.
    pub(crate) fn lookup(&self, api_version: &str, kind: &str) -> Result<Option<Schema>, Error> {
        Ok(self.versions(api_version, kind)?.into_iter().next())
    }

    /// The schema of each known version that `api_version` stands for.
    pub(crate) fn versions(&self, api_version: &str, kind: &str) -> Result<Vec<Schema>, Error> {
        let (group, version) = split(api_version);
        let mut seen = HashSet::new();
        let mut definitions = self.definitions(group, kind)?;
        definitions.retain(|found| version == "*" || found.version == version);
        definitions.retain(|found| seen.insert(found.version.clone()));
        Ok(definitions.into_iter().map(|found| found.schema).collect())
    }

    /// The plural and scope of a kind, which no version changes.
    pub(crate) fn resource(&self, api_version: &str, kind: &str) -> Result<Resource, Error> {
        let (group, _) = split(api_version);
        let mut definitions = self.definitions(group, kind)?.into_iter();
        let known = definitions.find_map(|found| found.resource);
        Ok(known.unwrap_or_else(|| Resource::guess(kind)))
    }

    /// Whether objects of a kind have a namespace, if that is known.
    ///
    /// Findings ask this of kinds that a cluster names, so the first call parses every file into
    /// one table, where [`Self::resource`] would search them again for each.
    pub(crate) fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool> {
        let (group, _) = split(api_version);
        if let Some(scopes) = builtin::scopes(group) {
            return scopes.get(kind).copied();
        }
        let scopes = self.scopes.get_or_init(|| {
            let scope = |it: &Definition| {
                Some((
                    (it.group.clone(), it.kind.clone()),
                    it.resource.as_ref()?.namespaced,
                ))
            };
            self.added().flatten().flatten().filter_map(scope).collect()
        });
        scopes.get(&(group.to_owned(), kind.to_owned())).copied()
    }

    /// Every definition of a kind, from the source that wins. A server describes each version in a
    /// document of its own, so what servers say comes on top of that.
    pub(crate) fn definitions(&self, group: &str, kind: &str) -> Result<Vec<Definition>, Error> {
        let is_builtin = builtin::kinds().any(|(known, _)| known == group);
        let mut found = Vec::new();
        for source in self.sources.iter().rev() {
            let before = found.len();
            let definitions = match source {
                Source::Server(definitions) => definitions,
                _ if is_builtin => continue,
                Source::File(file) if !file.may_define(kind) => continue,
                _ => source.definitions()?,
            };
            let is_wanted = |other: &&Definition| other.group == group && other.kind == kind;
            found.extend(definitions.iter().filter(is_wanted).cloned());
            if found.len() > before && !matches!(source, Source::Server(_)) {
                break;
            }
        }
        found.extend(builtin::definitions(group, kind));
        Ok(found)
    }

    /// The definitions in each added source, all parsed now.
    pub(crate) fn added(&self) -> impl Iterator<Item = Result<&[Definition], Error>> {
        self.sources.iter().map(Source::definitions)
    }
}

impl Source {
    fn definitions(&self) -> Result<&[Definition], Error> {
        match self {
            Self::File(file) => file.definitions(),
            Self::Crd(definitions) | Self::Server(definitions) => Ok(definitions),
        }
    }
}

impl Resource {
    /// As apimachinery's `UnsafeGuessKindToResource` does, but that `Gateway` gives `gateways`.
    fn guess(kind: &str) -> Self {
        let singular = kind.to_lowercase();
        let stem = singular.strip_suffix('y');
        let plural = match stem.filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
            Some(stem) => format!("{stem}ies"),
            None if singular.ends_with("endpoints") => singular,
            None if singular.ends_with('s') => format!("{singular}es"),
            None => format!("{singular}s"),
        };
        Self {
            plural,
            namespaced: true,
            guessed: true,
        }
    }
}

/// The group and the version.
pub(crate) fn split(api_version: &str) -> (&str, &str) {
    let group = group_of(api_version);
    let rest = api_version.strip_prefix(group).unwrap_or(api_version);
    (group, rest.strip_prefix('/').unwrap_or(rest))
}
