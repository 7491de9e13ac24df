//! Findings that somebody has chosen not to hear of.

use std::sync::Arc;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Deserialize;

use super::labels::metadata_entry;
use super::{KindName, LabelSelector, names_rule};
use crate::base::time::Moment;
use crate::base::yaml::Spanned;
use crate::engine::report::{Finding, ObjectRef, Silence, SilencedBy};
use crate::language::object::{Fields, Object};

/// Lists, on an object, the rules whose findings on it are silenced.
const ANNOTATION: &str = "celpack.dev/ignore";

/// Silences the findings that match every key that it has.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Silence")]
pub(crate) struct SilenceEntry {
    /// A detection, as `pack/name` or `name`, or all those of a pack, as `pack/*`.
    pub(crate) rule: Option<Spanned<String>>,
    /// The kind of the finding's object, or of its owner.
    #[schemars(with = "Option<String>")]
    kind: Option<KindName>,
    /// The object's namespace.
    pub(crate) namespace: Option<Spanned<String>>,
    /// The name of the finding's object, or of its owner.
    pub(crate) name: Option<Spanned<String>>,
    /// The object's labels: as for `kubectl -l`, or a LabelSelector, or a map.
    selector: Option<LabelSelector>,
    /// When the silence ends. The default is never.
    until: Option<Moment>,
    /// Why, for whoever reads the report.
    reason: Option<Arc<str>>,
}

/// All that can silence a finding.
#[derive(Clone, Debug, Default)]
pub(crate) struct Silences {
    pub(crate) entries: Vec<SilenceEntry>,
    pub(crate) disregards_annotation: bool,
}

impl Silences {
    /// Adds what they read of the objects that rules look at.
    pub(crate) fn add_fields(&self, fields: &mut Fields) {
        if !self.disregards_annotation {
            fields.add(&["metadata", "annotations", ANNOTATION]);
        }
        for selector in self.entries.iter().flat_map(|it| &it.selector) {
            selector.add_fields(fields);
        }
    }

    /// Gives a finding on `object` the silence that holds for it now, if any, and withholds its plans.
    pub(crate) fn apply(&self, finding: &mut Finding, object: &Object, now: SystemTime) {
        let mut entries = self.entries.iter();
        let entry = entries.find(|it| it.matches(finding, object, now));
        finding.silence = match entry {
            Some(entry) => Some(Silence {
                by: SilencedBy::Config,
                reason: entry.reason.clone(),
                until: entry.until,
            }),
            None if self.is_annotated(object, finding.rule()) => Some(Silence {
                by: SilencedBy::Annotation,
                reason: None,
                until: None,
            }),
            None => None,
        };
        if finding.silence.is_some() {
            for diagnosis in &mut finding.diagnoses {
                diagnosis.withhold_plan("the finding is silenced");
            }
        }
    }

    fn is_annotated(&self, object: &Object, rule: &str) -> bool {
        /// Each finding goes through the list, so a long one must not multiply the work.
        const MAX_BYTES: usize = 4096;

        !self.disregards_annotation
            && metadata_entry(object, "annotations", ANNOTATION)
                .filter(|list| list.len() <= MAX_BYTES)
                .is_some_and(|list| list.split(',').any(|it| names_rule(it.trim(), rule)))
    }
}

impl SilenceEntry {
    /// Whether it has nothing to match by. It then silences nothing, rather than everything.
    pub(crate) fn is_blank(&self) -> bool {
        let texts = [&self.rule, &self.namespace, &self.name];
        texts.iter().all(|it| it.is_none()) && self.kind.is_none() && self.selector.is_none()
    }

    fn matches(&self, finding: &Finding, object: &Object, now: SystemTime) -> bool {
        let is_named = |it: &ObjectRef| {
            let (group, kind, _, name) = it.identity();
            self.name.iter().all(|wanted| **wanted == name)
                && self.kind.iter().all(|wanted| wanted.is(group, kind))
        };
        !self.is_blank()
            && self.until.is_none_or(|until| now < until.0)
            && self.rule.iter().all(|it| names_rule(it, finding.rule()))
            && (self.namespace.iter()).all(|it| object.namespace() == Some(it.as_str()))
            && (is_named(finding.object()) || finding.owner().is_some_and(is_named))
            && self.selector.iter().all(|it| it.matches(object))
    }
}
