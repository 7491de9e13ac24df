//! Compares the lists under `expect` with what was reported.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::Error;
use crate::base::yaml::Spanned;
use crate::engine::action::Refusal;
use crate::engine::check::Status;
use crate::engine::report::{Diagnosis, Finding, Guidance, Problem, Report, pack_of};
use crate::engine::rule::qualify;
use crate::supply::pack::Name;
use crate::supply::pack::test::{Expect, Expected};

/// An error at `test` for each list under `expect` that is not as reported.
pub(super) fn compare(
    pack: &str,
    test: &Name,
    expect: &Expect,
    report: &Report,
    refusal: Option<Refusal>,
) -> Vec<Error> {
    let diagnoses = || {
        report
            .findings()
            .iter()
            .flat_map(|it| it.diagnoses().iter().map(move |cause| (it, cause)))
    };
    let finding = |finding| Entry::finding(finding, report);
    let entry = |(own, cause)| finding(own).diagnosis(cause);
    let problem = |problem: &Problem| {
        let lead = report.findings().get(*problem.findings().first()?)?;
        Some(finding(lead).with(json!({
            "severity": problem.severity(),
            "cause": problem.cause(),
            "culprit": problem.subject().name(),
        })))
    };
    let refused = diagnoses()
        .filter(|(_, cause)| cause.refused().is_some())
        .map(entry);
    // An action that a step could not apply is never passed over in silence.
    let expect_refused = expect
        .refused
        .as_deref()
        .or(refusal.as_ref().map(|_| &[][..]));

    let lists: [(_, Option<&[Expected]>, Vec<_>); 5] = [
        (
            "problems",
            expect.problems.as_deref(),
            report.problems().iter().filter_map(problem).collect(),
        ),
        (
            "findings",
            expect.findings.as_deref(),
            report.findings().iter().map(finding).collect(),
        ),
        (
            "pending",
            expect.pending.as_deref(),
            report.pending().iter().map(finding).collect(),
        ),
        (
            "diagnoses",
            expect.diagnoses.as_deref(),
            diagnoses().map(entry).collect(),
        ),
        (
            "refused",
            expect_refused,
            refused.chain(refusal.iter().map(Entry::refusal)).collect(),
        ),
    ];
    let differ = |(name, expected, mut actual): (_, Option<&[Expected]>, Vec<Entry>)| {
        let expected = expected?;
        // Another pack's results are compared only where the test names them.

        actual.retain(|it| {
            pack_of(it.rule()) == pack || expected.iter().any(|named| *named.rule == it.rule())
        });
        let lines = Some(differences(pack, expected, &actual)).filter(|lines| !lines.is_empty())?;
        let skipped = report
            .skipped()
            .iter()
            .map(|it| format!("skipped:  {}: {}", it.rule, it.why));
        let error = test.error(format!("`{name}` is not as expected"));
        Some(
            lines
                .into_iter()
                .chain(skipped)
                .fold(error, Error::with_note),
        )
    };
    lists.into_iter().filter_map(differ).collect()
}

/// A reported entry, with the keys that an [`Expected`] may have, and `action`.
#[derive(Clone, Debug)]
struct Entry(Map<String, Value>);

impl Entry {
    fn finding(finding: &Finding, report: &Report) -> Self {
        let object = finding.object();
        let all = report.findings().iter().chain(report.pending());
        let roots = all
            .filter(|it| finding.symptom_of.contains(&it.id))
            .map(Finding::object);
        let roots: BTreeSet<_> = roots
            .map(|it| format!("{}/{}", it.kind(), it.name()))
            .collect();
        Self(Map::new()).with(json!({
            "rule": finding.rule,
            "kind": object.kind(),
            "namespace": object.namespace(),
            "name": object.name(),
            "key": finding.key,
            "severity": finding.severity,
            "reason": finding.reason,
            "evidence": finding.evidence,
            "symptomOf": (!roots.is_empty()).then_some(roots),
            "commands": commands(&finding.guidance),
        }))
    }

    fn diagnosis(self, diagnosis: &Diagnosis) -> Self {
        let entry = self.with(json!({
            "commands": commands(&diagnosis.guidance),
            "rule": diagnosis.rule,
            "cause": diagnosis.cause,
            "culprit": diagnosis.culprit().map(|culprit| culprit.name()),
            "evidence": diagnosis.evidence,
            "params": diagnosis.params,
            "patch": diagnosis.plan().map(|plan| plan.patch()),
        }));
        match diagnosis.refused() {
            Some(refusal) => entry.refused(refusal),
            None => entry,
        }
    }

    /// A refusal that no diagnosis led to.
    fn refusal(refusal: &Refusal) -> Self {
        Self(Map::new())
            .with(json!({"rule": refusal.action()}))
            .refused(refusal)
    }

    fn refused(self, refusal: &Refusal) -> Self {
        self.with(json!({"action": refusal.action(), "reason": refusal.reason(), "why": refusal.message()}))
    }

    fn with(mut self, fields: Value) -> Self {
        self.0.extend(given(fields));
        self
    }

    fn rule(&self) -> &str {
        self.0
            .get("rule")
            .and_then(Value::as_str)
            .unwrap_or_default()
    }

    fn fits(&self, expected: &Map<String, Value>) -> bool {
        expected.iter().all(|(key, wanted)| {
            let actual = self.0.get(key).unwrap_or(&Value::Null);
            match (key.as_str(), wanted) {
                ("rule", _) => wanted == actual || Some(wanted) == self.0.get("action"),
                (_, Value::Array(none)) if none.is_empty() && actual.is_null() => true,
                ("evidence" | "params", Value::Object(some)) => {
                    let has = |(name, wanted): (&String, _)| {
                        same(wanted, actual.get(name).unwrap_or(&Value::Null))
                    };
                    actual.is_object() && some.iter().all(has)
                }
                _ => same(wanted, actual),
            }
        })
    }
}

fn commands(guidance: &Guidance) -> Option<&[String]> {
    Some(guidance.commands.as_slice()).filter(|it| !it.is_empty())
}

/// Lines that put what was expected beside what was reported. There are none if the two agree.
fn differences(pack: &str, expected: &[Expected], actual: &[Entry]) -> Vec<String> {
    let fields = |expected: &Expected| {
        let mut fields = given(json!(expected));
        fields.insert("rule".to_owned(), qualify(pack, &expected.rule).into());
        fields
    };
    let expected: Vec<_> = expected.iter().map(fields).collect();

    let mut partners = vec![None; actual.len()];
    let unmet = (0..expected.len())
        .filter(|&wish| !assign(wish, &expected, actual, &mut partners, &mut Vec::new()));
    let mut lines: Vec<_> = unmet
        .filter_map(|wish| Some(format!("expected: {}", json!(expected.get(wish)?))))
        .collect();
    let unexpected = actual
        .iter()
        .zip(&partners)
        .filter(|(_, partner)| partner.is_none());
    let unexpected: Vec<_> = unexpected
        .map(|(entry, _)| format!("actual:   {}", json!(entry.0)))
        .collect();

    match (lines.is_empty(), unexpected.is_empty()) {
        (true, false) => lines.push("expected: nothing more".to_owned()),
        (false, true) => lines.push("actual:   nothing more".to_owned()),
        _ => {}
    }
    lines.extend(unexpected);
    lines
}

/// Finds `wish` an entry, moving earlier wishes to others if need be: a loose wish must not take
/// the only entry that a precise one fits.
fn assign(
    wish: usize,
    expected: &[Map<String, Value>],
    actual: &[Entry],
    partners: &mut [Option<usize>],
    tried: &mut Vec<usize>,
) -> bool {
    /// Bounds the recursion.
    const MAX_MOVES: usize = 256;

    let fitting = |&at: &usize| {
        actual
            .get(at)
            .zip(expected.get(wish))
            .is_some_and(|(it, wish)| it.fits(wish))
    };
    let mut fitting: Vec<_> = (0..actual.len()).filter(fitting).collect();
    fitting.sort_by_key(|&at| partners.get(at) != Some(&None));
    for at in fitting {
        if tried.contains(&at) || tried.len() == MAX_MOVES {
            continue;
        }
        tried.push(at);
        let holder = partners.get(at).copied().flatten();
        if holder.is_none_or(|holder| assign(holder, expected, actual, partners, tried)) {
            if let Some(partner) = partners.get_mut(at) {
                *partner = Some(wish);
            }
            return true;
        }
    }
    false
}

/// The states that fit the word under `check`. A timeout counts as a failure.
pub(super) fn statuses(word: &Spanned<String>) -> Result<&'static [Status], Error> {
    let letters = word.replace(|c: char| !c.is_alphabetic(), "");
    match letters.to_lowercase().as_str() {
        "pending" => Ok(&[Status::Pending]),
        "passed" | "succeeded" => Ok(&[Status::Passed]),
        "failed" => Ok(&[Status::Failed, Status::TimedOut]),
        "timedout" => Ok(&[Status::TimedOut]),
        _ => Err(word.error("a check is `pending`, `passed`, `failed` or `timedOut`")),
    }
}

/// The entries of a map that are not null.
fn given(map: Value) -> Map<String, Value> {
    let Value::Object(mut entries) = map else {
        return Map::new();
    };
    entries.retain(|_, value| !value.is_null());
    entries
}

/// Equality in which `1` is `1.0`, since YAML authors do not tell them apart.
fn same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => one == other,
    }
}
