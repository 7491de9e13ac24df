//! A kind that a new pack has a rule for.

use std::path::PathBuf;

use serde_json::Value;

use super::starter::Starter;
use crate::Error;
use crate::base::disk;
use crate::base::json::{items_at, text_at};
use crate::language::schema::{Definition, Schemas, crds_in};
use crate::supply::files::MAX_FILE_BYTES;

pub(super) struct Subject {
    pub(super) api_version: String,
    pub(super) kind: String,
    pub(super) is_namespaced: bool,
    pub(super) starter: Starter,
    /// Tells it from the pack's other subjects, in the names of rules and files.
    pub(super) label: String,
    /// The file that defines it, if it is the first subject there.
    pub(super) file: Option<Vec<u8>>,
}

/// Each kind that the files define, once. With no file, Deployments.
pub(super) fn subjects(paths: &[PathBuf]) -> Result<Vec<Subject>, Error> {
    let mut schemas = Schemas::new();
    let mut subjects = Vec::new();
    if paths.is_empty() {
        for deployment in schemas.definitions("apps", "Deployment")?.iter().take(1) {
            let starter = Starter::for_deployments(&deployment.schema);
            subjects.extend(starter.map(|it| Subject::new(deployment, it, &schemas, &[])));
        }
    }
    for path in paths {
        let (name, bytes) = (
            path.display().to_string(),
            disk::read(path, MAX_FILE_BYTES)?,
        );
        let crds = crds_in(&name, &bytes, |crd| Ok(crd.clone()))?;
        if crds.is_empty() {
            return Err(Error::invalid(format!(
                "{name} holds no CustomResourceDefinition"
            )));
        }
        let mut file = Some(bytes);
        for crd in &crds {
            schemas.add_crd(crd).map_err(|error| error.context(&name))?;
            let Some(stored) = schemas.added().last().transpose()?.and_then(<[_]>::first) else {
                continue;
            };
            let starter = Starter::for_crd(&stored.schema, version(crd, &stored.version));
            let subject = Subject::new(stored, starter, &schemas, &subjects);
            let is_same =
                |it: &Subject| (&it.api_version, &it.kind) == (&subject.api_version, &subject.kind);
            if !subjects.iter().any(is_same) {
                subjects.push(Subject {
                    file: file.take(),
                    ..subject
                });
            }
        }
    }
    Ok(subjects)
}

impl Subject {
    fn new(definition: &Definition, starter: Starter, schemas: &Schemas, others: &[Self]) -> Self {
        let api_version = format!("{}/{}", definition.group, definition.version);
        // With the starter's part, this must fit the name of a rule.
        let mut label = format!("{:.40}", definition.kind.to_lowercase());
        if others.iter().any(|other| other.label == label) {
            label = format!("{label}-{}", others.len() + 1);
        }
        Self {
            is_namespaced: schemas.is_namespaced(&api_version, &definition.kind) != Some(false),
            api_version,
            kind: definition.kind.clone(),
            starter,
            label,
            file: None,
        }
    }
}

fn version<'c>(crd: &'c Value, name: &str) -> &'c Value {
    let found = items_at(crd, "/spec/versions").find(|it| text_at(it, "/name") == name);
    found.unwrap_or(&Value::Null)
}
