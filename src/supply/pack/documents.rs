//! Sorts a pack's YAML into typed documents.

use std::collections::HashSet;

use super::Name;
use super::action::ActionDocument;
use super::check::CheckDocument;
use super::detection::DetectionDocument;
use super::diagnosis::DiagnosisDocument;
use super::function::FunctionDocument;
use super::query::QueryDocument;
use super::redaction::RedactionDocument;
use super::test::TestDocument;
use crate::Error;
use crate::base::error::did_you_mean;
use crate::base::yaml::{self, Copies, Node};
use crate::language::schema::Schemas;
use crate::supply::files::{Files, MANIFEST, has_extension};

/// The most documents in one pack.
const MAX_DOCUMENTS: usize = 20_000;

/// The most bytes in a document's name.
const MAX_NAME: usize = 63;

const KINDS: [&str; 8] = [
    "Detection",
    "Query",
    "Function",
    "Diagnosis",
    "Action",
    "Check",
    "Redaction",
    "Test",
];

/// Every document of a pack but its manifest, in file order.
#[derive(Debug, Default)]
pub(crate) struct Documents {
    pub(crate) detections: Vec<DetectionDocument>,
    pub(crate) queries: Vec<QueryDocument>,
    pub(crate) functions: Vec<FunctionDocument>,
    pub(crate) diagnoses: Vec<DiagnosisDocument>,
    pub(crate) actions: Vec<ActionDocument>,
    pub(crate) checks: Vec<CheckDocument>,
    pub(crate) redactions: Vec<RedactionDocument>,
    pub(crate) tests: Vec<TestDocument>,
}

impl Documents {
    /// Reads all that can be read. Each of the rest adds to `errors`.
    pub(crate) fn read(files: &Files, errors: &mut Vec<Error>) -> Self {
        Self::read_from(files, holds_documents, errors)
    }

    /// The same, but it may leave out tests that are known to be sound.
    pub(crate) fn read_rules(files: &Files, errors: &mut Vec<Error>) -> Self {
        let is_spared = |path: &str| files.is_standard && path.ends_with("tests.yaml");
        let is_wanted = |path: &str| holds_documents(path) && !is_spared(path);
        Self::read_from(files, is_wanted, errors)
    }

    fn read_from(files: &Files, is_wanted: impl Fn(&str) -> bool, errors: &mut Vec<Error>) -> Self {
        let mut documents = Self::default();
        let (mut count, mut copies) = (0, Copies::default());
        for (path, bytes) in files.without_strays().filter(|(path, _)| is_wanted(path)) {
            let nodes = yaml::documents_within(&mut copies, &files.label(path), bytes);
            let nodes = nodes.unwrap_or_else(|error| {
                errors.push(error);
                Vec::new()
            });
            for node in nodes {
                count += 1;
                if count > MAX_DOCUMENTS {
                    let message = format!("a pack holds at most {MAX_DOCUMENTS} documents");
                    errors.push(node.error(message));
                    return documents;
                }
                errors.extend(documents.add(&node).err());
            }
        }
        documents.check_names(errors);
        documents
    }

    fn add(&mut self, node: &Node) -> Result<(), Error> {
        let kinds = || format!("the kinds are {}", KINDS.join(", "));
        let Some(kind) = node.get("kind") else {
            return Err(node.error("the document has no `kind`").with_hint(kinds()));
        };
        match kind.as_str().unwrap_or_default() {
            "Detection" => self.detections.push(node.deserialize()?),
            "Query" => self.queries.push(node.deserialize()?),
            "Function" => self.functions.push(node.deserialize()?),
            "Diagnosis" => self.diagnoses.push(node.deserialize()?),
            "Action" => self.actions.push(node.deserialize()?),
            "Check" => self.checks.push(node.deserialize()?),
            "Redaction" => self.redactions.push(node.deserialize()?),
            "Test" => self.tests.push(node.deserialize()?),
            other => {
                let misplaced = node.get("metadata").map(|_| {
                    "Kubernetes objects belong in fixtures/, and their definitions in crds/".into()
                });
                let hint = misplaced.or_else(|| did_you_mean(other, KINDS));
                let error = kind.error(format!("unknown kind of document `{other}`"));
                return Err(error.with_hint(hint.unwrap_or_else(kinds)));
            }
        }
        Ok(())
    }

    fn check_names(&self, errors: &mut Vec<Error>) {
        let detections = self.detections.iter().map(|d| &d.name);
        let diagnoses = self.diagnoses.iter().map(|d| &d.name);
        // Reports and `disable` name detections and diagnoses alike, so those two share names.
        let groups: [(&str, Vec<&Name>); 7] = [
            ("rule", detections.chain(diagnoses).collect()),
            ("query", self.queries.iter().map(|d| &d.name).collect()),
            ("function", self.functions.iter().map(|d| &d.name).collect()),
            ("action", self.actions.iter().map(|d| &d.name).collect()),
            ("check", self.checks.iter().map(|d| &d.name).collect()),
            (
                "redaction",
                self.redactions.iter().map(|d| &d.name).collect(),
            ),
            ("test", self.tests.iter().map(|d| &d.name).collect()),
        ];
        for (what, names) in groups {
            let mut seen = HashSet::new();
            for name in names {
                if !is_document_name(name) {
                    errors.push(name.error("this is not a valid name").with_hint(format!(
                        "use up to {MAX_NAME} letters, digits, `-`, `_` and `.`, as in `oom-killed`"
                    )));
                } else if !seen.insert(name.as_str()) {
                    errors.push(name.error(format!("another {what} has the name `{}`", **name)));
                }
            }
        }
    }
}

/// The definitions under `crds/`, which are not parsed until they are used.
pub(crate) fn schemas(files: &Files) -> Schemas {
    let mut schemas = Schemas::new();
    for (path, bytes) in files.without_strays() {
        if path.starts_with("crds/") && has_extension(path, &["yaml", "yml", "json"]) {
            schemas.add_crd_file(files.label(path), bytes);
        }
    }
    schemas
}

pub(crate) fn holds_documents(path: &str) -> bool {
    has_extension(path, &["yaml", "yml"])
        && path != MANIFEST
        && !path.starts_with("crds/")
        && !path.starts_with("fixtures/")
}

fn is_document_name(name: &str) -> bool {
    name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
