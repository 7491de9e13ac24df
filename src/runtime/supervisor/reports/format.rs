//! Findings in the words of the Kubernetes policy working group's `v1alpha2`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;

use serde_json::{Value, json};

use super::{GROUP, Place, VERSION};
use crate::base::json::items_at;
use crate::engine::report::{Diagnosis, Finding, ObjectRef, Severity};
use crate::runtime::supervisor::events::{described, inert};
use crate::runtime::supervisor::observer::Open;

/// The most that one report's results take. etcd keeps a whole copy for each write.
const MAX_RESULTS: usize = 250;
const MAX_BYTES: usize = 256 << 10;

const MAX_TEXT_BYTES: usize = 1024;

/// The property by which Policy Reporter tells one result from another.
const ID: &str = "resultID";

/// The report of `open`, which come most telling first, to replace the one that is `stored`.
///
/// A result keeps the time at which it was first reported. A finding that is only remembered keeps
/// its whole result, which has the diagnoses that the memory lacks.
pub(super) fn report(
    name: &str,
    place: &Place,
    open: &[&Open],
    stored: &Value,
    now: SystemTime,
) -> Value {
    let stored: HashMap<_, _> = items_at(stored, "/results")
        .filter_map(|it| Some((it.get("properties")?.get(ID)?.as_str()?, it)))
        .collect();
    let seconds = now.duration_since(SystemTime::UNIX_EPOCH);
    let now = json!({"seconds": seconds.unwrap_or_default().as_secs(), "nanos": 0});

    let (mut listed, mut bytes) = (BTreeMap::new(), 0);
    for open in open.iter().take(MAX_RESULTS) {
        let finding = &open.finding;
        let before = stored.get(finding.id()).copied();
        let result = match before {
            Some(before) if finding.leads.is_recalled => before.clone(),
            _ => result(
                finding,
                before.and_then(|it| it.get("timestamp")).unwrap_or(&now),
            ),
        };
        bytes += result.to_string().len();
        if bytes > MAX_BYTES {
            break;
        }
        // An order that a restart cannot change.
        listed.insert((Reverse(finding.severity()), finding.id()), result);
    }

    let failed = open.iter().filter(|it| fails(&it.finding)).count();
    json!({
        "apiVersion": format!("{GROUP}/{VERSION}"),
        "kind": if place.is_some() { "PolicyReport" } else { "ClusterPolicyReport" },
        "metadata": {"name": name, "labels": {"app.kubernetes.io/managed-by": "celpack"}},
        "summary": {"pass": 0, "fail": failed, "warn": open.len() - failed, "error": 0, "skip": 0},
        "results": Vec::from_iter(listed.into_values()),
    })
}

pub(super) fn says_the_same(ours: &Value, theirs: &Value) -> bool {
    let mut fields = ["summary", "results"].into_iter();
    fields.all(|field| ours.get(field) == theirs.get(field))
}

/// Evidence is left out. It changes with every restart of a container, and may quote a log to
/// people who have no right to read that.
fn result(finding: &Finding, timestamp: &Value) -> Value {
    let diagnoses = finding.diagnoses();
    let first = diagnoses.first();
    let runbook = first.and_then(|it| it.guidance().runbook());
    let named = |object: Option<&ObjectRef>| object.map(ObjectRef::to_string);
    let (owner, culprit) = (
        finding.owner(),
        diagnoses.iter().find_map(Diagnosis::culprit),
    );
    let (owner, culprit, severity) = (named(owner), named(culprit), finding.severity().to_string());
    let properties = [
        (ID, Some(finding.id())),
        ("reason", Some(finding.reason())),
        ("severity", Some(&severity)),
        ("cause", first.map(Diagnosis::cause)),
        ("owner", owner.as_deref()),
        ("culprit", culprit.as_deref()),
        ("symptomOf", finding.symptom_of().next()),
        (
            "advice",
            first.and_then(Diagnosis::advice).or(finding.advice()),
        ),
        ("runbook", runbook.or(finding.guidance().runbook())),
    ];
    let properties: BTreeMap<_, _> = properties
        .into_iter()
        .filter_map(|(name, text)| Some((name, inert(text?, MAX_TEXT_BYTES))))
        .collect();

    let (pack, rule) = finding.rule().split_once('/').unwrap_or_default();
    json!({
        "source": "celpack",
        "policy": pack,
        "rule": rule,
        "result": if fails(finding) { "fail" } else { "warn" },
        "scored": fails(finding),
        // The first CRDs of this version have neither `critical` nor `info`.
        "severity": match finding.severity() {
            Severity::Critical => "high",
            Severity::Warning => "medium",
            Severity::Info => "low",
        },
        "message": inert(&described(finding), MAX_TEXT_BYTES),
        "resources": [finding.object()],
        "timestamp": timestamp,
        "properties": properties,
    })
}

/// The specification keeps `warn` for a rule that does not count against the object.
fn fails(finding: &Finding) -> bool {
    finding.severity() >= Severity::Warning
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::runtime::supervisor::tests::finding;

    fn written(findings: Vec<Finding>, stored: &Value, second: u64) -> Value {
        let open = Vec::from_iter(findings.into_iter().map(Open::new));
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
        report("a", &None, &Vec::from_iter(&open), stored, now)
    }

    #[test]
    fn neither_time_nor_evidence_nor_a_lost_diagnosis_is_a_change() {
        let faults = vec![finding("p", "warning"), finding("q", "warning")];
        let stored = written(faults.clone(), &Value::Null, 1);

        let mut later = faults.clone();
        later[0].evidence = serde_json::from_str(r#"{"restarts": 9}"#).unwrap();
        (later[1].diagnoses, later[1].leads.is_recalled) = (Vec::new(), true);
        later.reverse();
        assert!(says_the_same(&written(later, &stored, 2), &stored));

        let mut later = faults;
        later[0].diagnoses.clear();
        later[1].id = "r".to_owned();
        let next = written(later, &stored, 2);
        assert!(!says_the_same(&next, &stored));
        let times = [0, 1].map(|it| &next["results"][it]["timestamp"]["seconds"]);
        assert_eq!(times, [1, 2]);
    }

    #[test]
    fn a_report_of_the_second_release_keeps_its_name_and_its_times() {
        let stored = include_str!("../../../../testdata/released/second/policy-report.json");
        let stored: Value = stored.parse().unwrap();
        assert_eq!(stored["metadata"]["name"], super::super::name("celpack"));
        let (mut fault, before) = (finding("p", "warning"), &stored["results"][0]);
        fault.id = before["properties"]["resultID"]
            .as_str()
            .unwrap()
            .to_owned();
        let next = written(vec![fault], &stored, 1);
        assert_eq!(next["results"][0]["timestamp"], before["timestamp"]);
    }

    #[test]
    fn a_report_is_bounded_and_inert_and_counts_what_it_leaves_out() {
        let noise = "\x1b[2J\nforged\u{202e}".repeat(200);
        for (key, listed) in [(None, 250..251), (Some(noise), 100..250)] {
            let mut faults = Vec::from_iter((0..300).map(|it| finding(&it.to_string(), "info")));
            faults.iter_mut().for_each(|it| it.key.clone_from(&key));
            let report = written(faults, &Value::Null, 1);
            let results = report["results"].as_array().unwrap();
            assert!(listed.contains(&results.len()), "{}", results.len());
            assert!(report.to_string().len() < MAX_BYTES + 1024);
            assert_eq!(report["summary"]["warn"], 300);
            let message = results[0]["message"].as_str().unwrap();
            assert!(message.len() <= 1024 && !message.contains(['\x1b', '\n', '\u{202e}']));
        }
    }
}
