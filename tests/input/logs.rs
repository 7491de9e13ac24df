//! Saved logs answer `logs` queries.

use serde_json::json;

use crate::support::Run;
use crate::{LAST_WORDS, Probe, failed_pod, found, tree};

#[test]
fn a_directory_of_logs_answers_for_the_pods_that_it_has() {
    let long = format!("{}now\n", "earlier\n".repeat(200_000));
    let logs = tree([
        ("default/a/app.log", long.as_str()),
        (
            "default/a/app.previous.log",
            "first\r\ntoken=hunter2 before\r\n",
        ),
        ("default/b/app.log", "only"),
    ]);
    let pods = json!(["a", "b", "c"].map(|name| failed_pod(name, ""))).to_string();
    let probe = Probe::new(LAST_WORDS);

    let outcome = probe.scan().arg("--logs").arg(logs.path()).feed(&pods);
    let report = outcome.exits(1).json();
    let expected = [("a", "token=[REDACTED] before/now"), ("b", "/only")];
    assert_eq!(found(&report), expected);
    assert_eq!(report["skipped"][0]["why"], "no log of the Pod was saved");

    for (directory, cause) in [("default", "holds no logs"), ("gone", "cannot read")] {
        let directory = logs.path().join(directory);
        let outcome = probe.scan().arg("--logs").arg(directory).feed(&pods);
        assert!(outcome.exits(2).stderr.contains(cause));
    }
}
