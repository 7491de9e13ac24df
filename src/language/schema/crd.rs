//! Reads CustomResourceDefinitions.

use std::sync::OnceLock;

use serde_json::Value;

use super::openapi::{flag, list, text};
use super::{Definition, Resource, Schema, builtin};
use crate::Error;
use crate::base::yaml::{self, Copies};

/// A file of CRDs, parsed on first use.
#[derive(Debug)]
pub(super) struct CrdFile {
    name: String,
    bytes: Vec<u8>,
    parsed: OnceLock<Result<Vec<Definition>, Error>>,
}

impl CrdFile {
    pub(super) fn new(name: String, bytes: Vec<u8>) -> Self {
        let parsed = OnceLock::new();
        Self {
            name,
            bytes,
            parsed,
        }
    }

    /// Whether the file is worth parsing to find `kind`.
    pub(super) fn may_define(&self, kind: &str) -> bool {
        let is_utf16 = self.bytes.iter().take(4).any(|&byte| byte == 0);
        let is_parsed = matches!(self.parsed.get(), Some(Ok(_)));
        is_parsed || is_utf16 || memchr::memmem::find(&self.bytes, kind.as_bytes()).is_some()
    }

    pub(super) fn definitions(&self) -> Result<&[Definition], Error> {
        let parsed = self.parsed.get_or_init(|| self.parse());
        parsed.as_deref().map_err(Error::clone)
    }

    fn parse(&self) -> Result<Vec<Definition>, Error> {
        Ok(crds_in(&self.name, &self.bytes, definitions)?.concat())
    }
}

/// What `read` makes of each CRD in a file. Other kinds are passed over, since a project's install
/// manifest mixes them with its CRDs.
pub(crate) fn crds_in<T>(
    file: &str,
    bytes: &[u8],
    read: impl Fn(&Value) -> Result<T, String>,
) -> Result<Vec<T>, Error> {
    let mut found = Vec::new();
    let mut copies = Copies::in_proportion_to(bytes);
    for node in yaml::documents_within(&mut copies, file, bytes)? {
        let document = node.to_json();
        for object in list(&document, "items").iter().chain([&document]) {
            if text(object, "kind") == "CustomResourceDefinition" {
                found.push(read(object).map_err(|why| node.error(why))?);
            }
        }
    }
    Ok(found)
}

/// Each version of a CRD, the stored one first.
pub(super) fn definitions(crd: &Value) -> Result<Vec<Definition>, String> {
    if text(crd, "apiVersion").ends_with("/v1beta1") {
        return Err("only apiextensions.k8s.io/v1 CRDs are understood".to_owned());
    }
    let spec = crd.get("spec").unwrap_or(&Value::Null);
    let resource = Resource {
        // The plural ends up in RBAC rules, where `*` or `pods/exec` would mean far more.
        plural: name(crd, "/spec/names/plural")?,
        namespaced: text(spec, "scope") != "Cluster",
        guessed: false,
    };

    let mut versions: Vec<_> = list(spec, "versions").iter().collect();
    if versions.is_empty() {
        return Err("the CRD has no `spec.versions`".to_owned());
    }
    versions.sort_by_key(|version| !flag(version, "storage"));
    let define = |version: &Value| {
        let schema = match version.pointer("/schema/openAPIV3Schema") {
            Some(schema) if !flag(spec, "preserveUnknownFields") => {
                Schema::from_json_schema(schema)
            }
            _ => Schema::Any,
        };
        Ok(Definition {
            group: name(crd, "/spec/group")?,
            kind: name(crd, "/spec/names/kind")?,
            version: name(version, "/name")?,
            schema: schema.into_root(builtin::custom_metadata(resource.namespaced)),
            resource: Some(resource.clone()),
        })
    };
    versions.into_iter().map(define).collect()
}

fn name(object: &Value, pointer: &str) -> Result<String, String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '.';
    match object.pointer(pointer).and_then(Value::as_str) {
        Some(name) if !name.is_empty() && name.chars().all(is_allowed) => Ok(name.to_owned()),
        _ => Err(format!(
            "the CRD's `{}` is missing, or is not a DNS name",
            pointer.trim_start_matches('/').replace('/', ".")
        )),
    }
}
