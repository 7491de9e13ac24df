//! Groups findings that a person would mend at once.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Finding, ObjectRef, Severity};
use crate::language::schema::split;

/// The findings that one object is to blame for, as their culprit or their owner.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Problem {
    subject: ObjectRef,
    severity: Severity,
    /// Positions in the report's `findings`.
    findings: Vec<usize>,
}

impl Problem {
    /// Groups findings that are sorted worst first, and keeps that order.
    pub(super) fn group(findings: &[Finding]) -> Vec<Self> {
        let mut problems: Vec<Self> = Vec::new();
        let mut positions = HashMap::default();
        for (index, finding) in findings.iter().enumerate() {
            // A culprit may be named with no uid, or in another version than it was listed in.
            let subject = finding.subject();
            let group = split(subject.api_version()).0;
            let identity = (group, subject.kind(), subject.namespace(), subject.name());
            let position = *positions.entry(identity).or_insert(problems.len());
            match problems.get_mut(position) {
                Some(problem) => problem.findings.push(index),
                None => problems.push(Self {
                    subject: subject.clone(),
                    severity: finding.severity,
                    findings: vec![index],
                }),
            }
        }
        problems
    }

    /// The object to look at first.
    pub fn subject(&self) -> &ObjectRef {
        &self.subject
    }

    /// That of its worst finding.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The positions of its findings in [`Report::findings`](super::Report::findings).
    pub fn findings(&self) -> &[usize] {
        &self.findings
    }
}
