//! About how much memory results take, for their pack's budget.

use serde_json::Value;

use super::{Diagnosis, Evidence, Failure, Finding, Guidance, Link, ObjectRef};

impl Finding {
    /// Without its diagnoses, which may be another pack's.
    pub(crate) fn bytes(&self) -> usize {
        let names = self
            .owner
            .iter()
            .chain([&self.object])
            .map(ObjectRef::bytes)
            .sum::<usize>();
        let key = self.key.as_ref().map_or(0, String::len);
        size_of::<Self>()
            + names
            + key
            + shown(&self.evidence, &self.guidance, self.leads.link.as_ref())
    }
}

impl Diagnosis {
    pub(crate) fn bytes(&self) -> usize {
        let culprit = self.culprit.as_ref().map_or(0, ObjectRef::bytes);
        // A plan has its parameters again, in its patch.
        let params = 2 * self.params.as_ref().map_or(0, json);
        size_of::<Self>()
            + culprit
            + params
            + shown(&self.evidence, &self.guidance, self.leads.link.as_ref())
    }
}

impl Failure {
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + self.object.as_ref().map_or(0, ObjectRef::bytes) + self.message.len()
    }
}

fn shown(evidence: &Evidence, guidance: &Guidance, link: Option<&Link>) -> usize {
    let commands = guidance.commands.iter().map(String::len);
    let roots = link.iter().flat_map(|it| &it.objects).map(ObjectRef::bytes);
    evidence.iter().map(entry).sum::<usize>() + commands.chain(roots).sum::<usize>()
}

fn entry((key, value): (&str, &Value)) -> usize {
    size_of::<String>() + key.len() + json(value)
}

/// Values have been cut to size, which bounds the recursion.
fn json(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(json).sum(),
            Value::Object(map) => map.iter().map(|(key, value)| entry((key, value))).sum(),
            _ => 0,
        }
}
