//! False alarms and misses, on objects that the packs' authors did not write.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::shared;
use crate::support::control_plane::ControlPlane;
use crate::support::{Run, celpack, eventually};

#[test]
#[ignore = "needs ../shared/data/objects"]
fn most_degraded_objects_and_few_healthy_ones_are_reported() {
    let text = fs::read_to_string(shared("objects/argo-sample.jsonl")).unwrap();
    let samples: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let share = |verdict: &str| {
        let chosen = samples.iter().filter(|sample| sample["status"] == verdict);
        let (reported, all) = reported(chosen);
        println!("{verdict}: {reported} of {all}");
        reported as f64 / all as f64
    };

    assert!(share("Degraded") >= 0.75);
    assert!(share("Healthy") <= 0.02);
    assert!(share("Progressing") <= 0.2);
    assert!(share("Suspended") <= 0.2);

    // All at once, some with no `metadata` at all. Those that share a name would count as one.
    let mut lines = String::new();
    for (n, sample) in samples.iter().enumerate() {
        let mut object = sample["object"].clone();
        if let Some(Value::String(name)) = object.pointer_mut("/metadata/name") {
            name.push_str(&format!("-{n}"));
        }
        lines.push_str(&format!("{object}\n"));
    }
    for flags in [&[][..], &["--complete"]] {
        let mut scan = celpack();
        let report = scan
            .args(["scan", "-o", "json", "-"])
            .args(flags)
            .feed(&lines)
            .json();
        assert_eq!(report["errors"], json!([]));
        assert_eq!(report["objects"], samples.len());
    }
}

#[test]
#[ignore = "needs ../shared/data/opsbench, and Python with PyYAML"]
fn the_first_problem_names_the_cause_of_most_recorded_incidents() {
    let dir = tempfile::tempdir().unwrap();
    let (cases, details) = (dir.path(), dir.path().join("details.jsonl"));
    let mut tar = Command::new("tar");
    tar.arg("-xf").arg(shared("opsbench/sample.tar.xz"));
    tar.arg("-C").arg(cases).run().exits(0);

    let mut score = Command::new("python3");
    score.arg("-B").arg(shared("opsbench/score.py"));
    score.arg(celpack().get_program()).arg(cases);
    let table = score.arg("--details").arg(&details).run().exits(0).stdout;
    println!("{table}");
    assert!(!table.contains("error in"), "a rule erred");

    let text = fs::read_to_string(details).unwrap();
    let results: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let right = results.iter().filter(|it| it["joint"] == true).count();
    let unrelated = |result: &Value| result["unrelated"].as_array().unwrap().len();
    assert!(right * 100 >= results.len() * 85, "{right} are right");
    assert!(results.iter().map(unrelated).sum::<usize>() < results.len());
}

#[test]
#[ignore = "needs etcd, kube-apiserver and kube-controller-manager"]
fn a_fresh_control_plane_gives_no_warning() {
    let plane = ControlPlane::start();
    plane.start_controller_manager();
    eventually("the controllers' first objects", || {
        let names = plane.run(&["get", "configmaps", "-n", "default", "-o", "name"]);
        names.contains("kube-root-ca.crt").then_some(())
    });

    let mut scan = celpack();
    scan.args(["scan", "--cluster", "-A", "-o", "json", "--kubeconfig"]);
    let report = scan.arg(plane.kubeconfig()).run().exits(0).json();
    assert_ne!(report["objects"], 0);
    assert_eq!(alarms(&report), BTreeSet::new());
}

/// How many of the samples get a warning or worse, and how many were scanned. No rule may err.
fn reported<'a>(samples: impl Iterator<Item = &'a Value>) -> (usize, usize) {
    // Many samples share a name, and are states of one object.
    let lines = samples.enumerate().map(|(index, sample)| {
        let mut object = sample["object"].clone();
        object["metadata"]["name"] = json!(format!("sample-{index}"));
        object.to_string()
    });
    let lines: Vec<_> = lines.collect();
    let mut scan = celpack();
    scan.args(["scan", "-o", "json", "-"]);
    let report = scan.feed(lines.join("\n")).json();
    assert_eq!(report["errors"], json!([]));
    let scanned = report["objects"].as_u64().unwrap();
    (alarms(&report).len(), scanned.try_into().unwrap())
}

/// The names of the objects with a warning or worse, pending or not.
fn alarms(report: &Value) -> BTreeSet<&str> {
    ["findings", "pending"]
        .iter()
        .flat_map(|list| report[list].as_array().unwrap())
        .filter(|finding| finding["severity"] != "info")
        .map(|finding| finding["object"]["name"].as_str().unwrap())
        .collect()
}
