//! Archives and bundles, laid out as Troubleshoot, `oc adm must-gather` and kubectl write them.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::support::{Outcome, Run};
use crate::{FAILED_POD, LAST_WORDS, Probe, failed_pod, found, tree};

type Files = Vec<(String, String)>;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(files: &Files, written: &str) -> Vec<u8> {
    let written = written.parse::<jiff::Timestamp>().unwrap().as_second();
    let mut archive = tar::Builder::new(Vec::new());
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mtime(written.cast_unsigned());
        archive
            .append_data(&mut header, path, text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip(files: &Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in files {
        archive
            .start_file(path, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

const LONG_AGO: &str = "2001-01-01T00:00:00Z";

fn under(root: &str, files: &[(&str, &str)]) -> Files {
    let place = |(path, text): &(&str, &str)| (format!("{root}/{path}"), (*text).to_owned());
    files.iter().map(place).collect()
}

fn scan_directory(probe: &Probe, files: &Files) -> Outcome {
    let root = tree(files.iter().map(|(path, text)| (path.as_str(), text)));
    probe.scan().current_dir(root.path()).arg(".").run()
}

/// The outcome for the files as a directory, and as each kind of archive, named and piped.
fn in_every_form(probe: &Probe, files: &Files) -> Vec<Outcome> {
    let mut outcomes = vec![scan_directory(probe, files)];
    let reversed = files.iter().rev().cloned().collect();
    for archive in [
        tar(files, LONG_AGO),
        gzip(&tar(&reversed, LONG_AGO)),
        zip(files),
    ] {
        let root = tree([("sent", &archive)]);
        outcomes.push(probe.scan().arg(root.path().join("sent")).run());
        outcomes.push(probe.scan().arg("-").feed(archive));
    }
    outcomes
}

fn versioned(message: &str, version: u32) -> Value {
    let mut pod = failed_pod("a", message);
    pod["metadata"]["resourceVersion"] = version.to_string().into();
    pod
}

fn pod_list(pods: &[Value]) -> String {
    format!(
        "{:#}\n",
        json!({"kind": "PodList", "apiVersion": "v1", "items": pods})
    )
}

fn notes(report: &Value) -> String {
    report["notes"].to_string()
}

fn support_bundle() -> Files {
    let discovery = r#"[{"kind": "APIResourceList", "groupVersion": "v1", "resources": []},
        {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "apps/v1", "resources": []}]"#;
    let analysis = r#"[{"name": "a", "involvedObject": {"apiVersion": "v1", "kind": "Pod"}}]"#;
    under(
        "support-bundle-2026-03-04T10_20_30",
        &[
            ("analysis.json", analysis),
            (
                "cluster-info/cluster_version.json",
                r#"{"string": "v1.34.0"}"#,
            ),
            ("cluster-resources/._pods.json", "\0\x05\x16\x07 apiVersion"),
            ("cluster-resources/pods-errors.json", r#"["forbidden"]"#),
            (
                "cluster-resources/pods/default.json",
                &pod_list(&[versioned("", 1)]),
            ),
            (
                "cluster-resources/pods/logs/default/a/app-logs-errors.log",
                "no log",
            ),
            (
                "cluster-resources/pods/logs/default/a/app-previous.log",
                "one\nbefore\n",
            ),
            (
                "cluster-resources/pods/logs/default/a/app.log",
                "two\nnow\n",
            ),
            ("cluster-resources/resources.json", discovery),
        ],
    )
}

#[test]
fn a_support_bundle_gives_its_objects_its_logs_and_its_time() {
    for outcome in in_every_form(&Probe::new(LAST_WORDS), &support_bundle()) {
        let report = outcome.exits(1).json();
        assert_eq!(found(&report), [("a", "before/now")]);
        assert_eq!(
            (&report["objects"], &report["errors"]),
            (&json!(1), &json!([]))
        );
        assert_eq!(report["time"], "2026-03-04T10:20:30Z");
        let notes = notes(&report);
        assert!(
            notes.contains("passed over 4 files") && notes.contains("read as UTC"),
            "{notes}"
        );
    }
}

#[test]
fn a_tar_shows_the_zone_of_a_support_bundle_and_now_overrides_it() {
    let (probe, bundle) = (
        Probe::new(FAILED_POD),
        tar(&support_bundle(), "2026-03-04T04:52:00Z"),
    );
    let report = probe.scan().feed(&bundle).exits(1).json();
    assert_eq!(report["time"], "2026-03-04T04:50:30Z");
    assert!(!notes(&report).contains("UTC"));

    let report = probe.scan().args(["--now", LONG_AGO]).feed(&bundle).json();
    assert_eq!(report["time"], LONG_AGO);
    assert!(!notes(&report).contains("captured"));
}

#[test]
fn a_must_gather_counts_each_pod_once_and_rules_see_its_time() {
    let pod = "image/namespaces/default/pods/a";
    let times = "2026-03-04 10:20:30.5 +0100 CET m=+0.1\n2026-03-04 10:25:00 +0100 CET m=+269.6\n";
    let files = under(
        "must-gather.local.1",
        &[
            (
                "image/etcd_info/member_list.json",
                r#"{"members": [{"ID": 1}]}"#,
            ),
            (
                "image/namespaces/default/core/pods.yaml",
                &pod_list(&[versioned("new", 10)]),
            ),
            (&format!("{pod}/a.yaml"), &versioned("old", 9).to_string()),
            (
                &format!("{pod}/app/app/logs/current.log"),
                "2026-03-04T09:00:01.25Z now\n",
            ),
            (
                &format!("{pod}/app/app/logs/previous.log"),
                "2026-03-04T09:00:00Z before\n",
            ),
            (
                &format!("{pod}/app/app/metrics.json"),
                "# HELP up\nup{kind=\"a\"} 1\n",
            ),
            ("timestamp", times),
        ],
    );
    let rules = LAST_WORDS.replace(
        "message: ",
        "message: string(now) + object.status.message + ",
    );
    for outcome in in_every_form(&Probe::new(rules), &files) {
        let report = outcome.exits(1).json();
        assert_eq!(found(&report), [("a", "2026-03-04T09:25:00Znewbefore/now")]);
        assert_eq!(
            (&report["objects"], &report["errors"]),
            (&json!(1), &json!([]))
        );
        assert!(notes(&report).contains("2026-03-04T09:25:00Z"));
    }
}

#[test]
fn the_logs_of_a_cluster_info_dump_answer_queries() {
    let log = |pod, text| {
        let title = format!("logs for container app of pod default/{pod} ====\n");
        format!("==== START {title}{text}==== END {title}")
    };
    let pods = pod_list(&[failed_pod("a", ""), failed_pod("b", "")]);
    let a = log("a", format!("{}now", "earlier\n".repeat(50_000)));
    let b = log("b", "Request log error: no kubelet\n".to_owned());
    let files = [
        ("pods.json", &*pods),
        ("a/logs.txt", &*a),
        ("b/logs.txt", &*b),
    ];

    let (probe, printed) = (Probe::new(LAST_WORDS), [&*pods, &*a, &*b].concat());
    let mut outcomes = in_every_form(&probe, &under("dump/default", &files));
    outcomes.extend([
        probe.scan().feed(&printed),
        probe.scan().feed(gzip(printed.as_bytes())),
    ]);
    for outcome in outcomes {
        let report = outcome.exits(1).json();
        assert_eq!(found(&report), [("a", "/now")]);
        assert_eq!(report["skipped"][0]["why"], "no log of the Pod was saved");
        assert_eq!(report["notes"], Value::Null);
    }
}

#[test]
fn only_a_file_that_never_held_objects_is_passed_over() {
    let namespace = r#"{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}"#;
    let probe = Probe::new(FAILED_POD);
    for (text, status) in [
        (r#"[{"pid": 0}, {"pid": 1}]"#, 0),
        (r#"[{"pid": 0}, {"pi"#, 0),
        ("replicas: 1\n", 0),
        ("", 0),
        (r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"na"#, 4),
        ("apiVersion: v1\nitems:\n- apiVersion: v1\n", 4),
        (
            r#"[{"metadata": {"name": "a", "resourceVersion": "1"}}]"#,
            4,
        ),
        (r#"{"apiVersion": "v1", "kind": "Status", "code": 403}"#, 4),
        (&format!("[{namespace}, {{}}]"), 4),
    ] {
        let files = under("d", &[("namespace.json", namespace), ("other.json", text)]);
        let report = scan_directory(&probe, &files).exits(status).json();
        assert_eq!(notes(&report).contains("other.json"), status == 0, "{text}");
    }

    let files = under("d", &[("values.yaml", "replicas: 1"), ("inner.tar.gz", "")]);
    for outcome in in_every_form(&probe, &files) {
        let stderr = outcome.exits(2).stderr;
        assert!(
            stderr.contains("no file holds") && stderr.contains("inner.tar.gz"),
            "{stderr}"
        );
    }
}

#[test]
fn an_archive_that_is_cut_anywhere_is_never_healthy() {
    let files = under(
        "d",
        &[("a.json", &pod_list(&[])), ("b.json", &pod_list(&[]))],
    );
    let (probe, plain) = (Probe::new(FAILED_POD), tar(&files, LONG_AGO));
    let mut cuts = Vec::from_iter([300, 520, 1024, 1500, 2048].map(|at| plain[..at].to_vec()));
    for whole in [gzip(&plain), zip(&files), gzip(pod_list(&[]).as_bytes())] {
        probe.scan().feed(&whole).exits(0);
        cuts.extend([whole.len() / 2, whole.len() - 4].map(|at| whole[..at].to_vec()));
    }
    for cut in cuts {
        let outcome = probe.scan().feed(&cut);
        assert!(matches!(outcome.code, 2 | 4), "{}: {outcome:?}", cut.len());
    }
}

#[test]
fn a_compressed_file_in_a_directory_is_read() {
    let root = tree([(
        "pods.json.gz",
        gzip(failed_pod("a", "x").to_string().as_bytes()),
    )]);
    fs::write(root.path().join("audit.log.gz"), "unread").unwrap();
    let report = Probe::new(FAILED_POD).scan().arg(root.path()).run().json();
    assert_eq!(found(&report), [("a", "x")]);
}

#[test]
fn the_newest_version_counts_for_rules_and_for_queries() {
    let rules = FAILED_POD.replace(
        "evidence:",
        "with: {all: all}\nevidence:\n  all: all.map(p, p.status.message)",
    );
    let rules =
        format!("{rules}---\nkind: Query\nname: all\nlist: {{apiVersion: v1, kind: Pod}}\n");
    let mut healed = versioned("", 11);
    healed["status"]["phase"] = "Running".into();
    let (old, new) = (versioned("old", 9), versioned("new", 10));
    let (one, other) = (failed_pod("a", "one"), failed_pod("a", "other"));
    for (pods, expected) in [
        (json!([old, new, old]), vec!["new"]),
        (json!([healed, new]), vec![]),
        (json!([one, other, one]), vec!["other", "one"]),
    ] {
        for rules in [FAILED_POD, &rules] {
            let report = Probe::new(rules).scan().feed(pods.to_string()).json();
            let mut messages = Vec::from_iter(found(&report).into_iter().map(|it| it.1));
            messages.sort_unstable_by(|a, b| b.cmp(a));
            assert_eq!(messages, expected);
            assert_eq!(report["objects"], expected.len().max(1));
            let all = &report["findings"][0]["evidence"]["all"];
            assert!(all.is_null() || *all == json!([expected.last()]), "{all}");
        }
    }
}
