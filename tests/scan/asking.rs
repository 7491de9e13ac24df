//! `--for`, the filters, baselines and silences.

use std::fs;

use serde_json::{Value, json};

use crate::incident::{Site, cluster, failing, object, pod};
use crate::support::{Run, celpack};

/// Each problem as `cause: the names of its findings' objects`.
fn problems(report: &Value) -> Vec<String> {
    let problem = |problem: &Value| {
        let positions = problem["findings"].as_array().unwrap().iter();
        let findings =
            positions.map(|at| &report["findings"][usize::try_from(at.as_u64().unwrap()).unwrap()]);
        let names = Vec::from_iter(findings.map(|it| it["object"]["name"].as_str().unwrap()));
        format!(
            "{}: {}",
            problem["cause"].as_str().unwrap(),
            names.join(" ")
        )
    };
    report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(problem)
        .collect()
}

#[test]
fn a_question_chooses_the_problems_and_the_exit_status() {
    const NODE: &str = "NodeDown: dead web-1 web";
    let site = Site::new();
    for (flags, status, expected) in [
        ("", 1, &[NODE, "Failing: db-1", "Cordoned: master"][..]),
        ("--for deploy/web", 1, &[NODE]),
        ("--for svc/web -n shop", 1, &[NODE]),
        ("--for no/dead", 1, &[NODE]),
        ("--for replicasets.apps/db-rs", 1, &["Failing: db-1"]),
        ("--for Deployment/idle", 0, &[]),
        ("--for node/master", 0, &["Cordoned: master"]),
        ("-l app=web", 1, &["NodeDown: web-1"]),
        ("-l app=web --fail-on critical", 0, &["NodeDown: web-1"]),
        ("--rule cordoned", 0, &["Cordoned: master"]),
        (
            "--rule p/empty,failing",
            1,
            &["NodeDown: web", "Failing: db-1"],
        ),
        ("--min-severity critical", 1, &["NodeDown: dead web"]),
        ("--min-severity critical --for deploy/db", 0, &[]),
    ] {
        let outcome = site.scan(&format!("{flags} -o json"), &cluster());
        assert_eq!(problems(&outcome.exits(status).json()), expected, "{flags}");
    }
}

#[test]
fn a_symptom_of_two_problems_is_shown_with_both_roots() {
    let objects = [
        object("Node", "dead", json!({"down": true})),
        pod(
            "web-1",
            json!({"lostOn": "dead", "failing": [{"name": "app", "said": ""}]}),
        ),
        object("Service", "web", json!({"pod": "web-1"})),
    ];
    let report = Site::new().scan("--for svc/web -o json", &objects).json();
    assert_eq!(
        problems(&report),
        ["NodeDown: dead web web-1", "Failing: web-1"]
    );
}

#[test]
fn what_matches_nothing_is_an_error() {
    let site = Site::new();
    fs::write(site.path("other.json"), "{\n\"items\": []}").unwrap();
    for (flags, said) in [
        ("--for deploy/wbe", "did you mean `web`?"),
        ("--for sts/web", "nothing of that kind"),
        ("--for web", "expected KIND/NAME"),
        ("--rule cordonned", "did you mean `cordoned`?"),
        ("--rule p", "write `p/*`"),
        ("-l app=none", "no object with those labels"),
        ("-l app:web", "cannot be the key of a label"),
        ("--baseline missing.json", "missing.json"),
        (
            "--baseline other.json",
            "missing field `findings` at line 2",
        ),
    ] {
        let outcome = site.scan(flags, &cluster()).exits(2);
        assert!(
            outcome.stdout.is_empty() && outcome.stderr.contains(said),
            "{outcome:?}"
        );
    }
}

#[test]
fn what_may_be_in_the_unreadable_part_makes_the_scan_incomplete() {
    let objects = [
        pod("web-1", json!({})),
        json!({"apiVersion": "v1", "kind": 7}),
    ];
    for flags in ["--for pod/db-1", "-l app=none"] {
        let stderr = Site::new().scan(flags, &objects).exits(4).stderr;
        assert!(
            stderr.contains("could not read everything") && stderr.contains("kind"),
            "{stderr}"
        );
    }
}

#[test]
fn against_a_baseline_only_a_new_root_or_a_new_owner_is_new() {
    let site = Site::new();
    let before = site.scan("-o json", &cluster()).stdout;
    // As PowerShell redirects it.
    let units = [0xfeff].into_iter().chain(before.encode_utf16());
    fs::write(
        site.path("before.json"),
        Vec::from_iter(units.flat_map(u16::to_le_bytes)),
    )
    .unwrap();

    let lost = |name| pod(name, json!({"lostOn": "dead"}));
    let other_container = pod("db-2", json!({"failing": [{"name": "proxy", "said": ""}]}));
    for (removed, added, new, gone) in [
        (
            "db-1",
            failing("db-2", "another pod, and other words"),
            None,
            None,
        ),
        ("", lost("web-2"), None, None),
        ("", lost("idle-1"), Some("dead"), None),
        ("", other_container, Some("db-rs"), None),
        (
            "db-1",
            failing("idle-1", ""),
            Some("idle-rs"),
            Some("db-rs"),
        ),
    ] {
        let mut objects = cluster();
        objects.retain(|it| it["metadata"]["name"] != removed);
        objects.push(added);
        let outcome = site.scan("--baseline before.json -o json", &objects);
        let report = outcome.exits(new.is_some().into()).json();
        let mut problems = report["problems"].as_array().unwrap().iter();
        let changed = problems.find(|it| it["baseline"] != "unchanged");
        assert_eq!(changed.and_then(|it| it["subject"]["name"].as_str()), new);
        assert_eq!(report["gone"][0]["subject"]["name"].as_str(), gone);
    }

    let printed = site
        .scan("--baseline before.json", &[failing("idle-1", "")])
        .stdout;
    assert!(
        printed.starts_with("warning   ReplicaSet shop/idle-rs: Failing (new)\n"),
        "{printed}"
    );
    assert!(
        printed.contains("\ngone      Node dead: NodeDown\n"),
        "{printed}"
    );
    let unreadable = json!({"apiVersion": "v1", "kind": 7});
    let blind = site.scan(
        "--baseline before.json -o json",
        &[pod("idle-1", json!({})), unreadable],
    );
    assert_eq!(blind.exits(4).json().get("gone"), None);
}

#[test]
fn a_config_silences_and_can_refuse_the_annotation() {
    let site = Site::new();
    let status = json!({"phase": "Failed", "reason": "Evicted"});
    let annotations = json!({"celpack.dev/ignore": "workloads/evicted"});
    let pod = object(
        "Pod",
        "a",
        json!({"metadata": {"annotations": annotations}, "status": status}),
    );
    let scan = |more: &str| {
        let head = "apiVersion: celpack.dev/v1\nkind: Config\npacks: [builtin: workloads]";
        fs::write(site.path("config.yaml"), format!("{head}\n{more}")).unwrap();
        let mut command = celpack();
        command.args(["scan", "-", "-o", "json", "--config"]);
        command.arg(site.path("config.yaml")).feed(pod.to_string())
    };
    let silence = |more| scan(more).exits(0).json()["silenced"][0]["silence"].take();
    assert_eq!(silence(""), json!({"by": "annotation"}));
    scan("silenceByAnnotation: false").exits(1);
    assert_eq!(
        silence("silence: [{rule: workloads/evicted, name: a, reason: Known.}]"),
        json!({"by": "config", "reason": "Known."})
    );

    for (entry, said) in [
        (
            "{rule: workloads/evcted}",
            "did you mean `workloads/evicted`?",
        ),
        ("{reason: Everything.}", "does not say what to silence"),
        ("{name: web-*}", "there are no patterns"),
        ("{selector: 'a=b c'}", "cannot be the value of a label"),
        ("{name: a, until: tomorrow}", ""),
    ] {
        let stderr = scan(&format!("silence: [{entry}]")).exits(2).stderr;
        assert!(
            stderr.contains(said) && stderr.contains("config.yaml:4"),
            "{stderr}"
        );
    }
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn on_a_cluster_a_kind_has_the_names_that_the_cluster_gives_it() {
    let plane = crate::support::control_plane::ControlPlane::start();
    plane.apply(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.acme.example}
spec:
  group: acme.example
  scope: Cluster
  names: {kind: Widget, plural: widgets, shortNames: [wg]}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}",
    );
    plane.run(&[
        "wait",
        "--for=condition=Established",
        "crd/widgets.acme.example",
        "--timeout=2m",
    ]);
    for name in ["one", "two"] {
        let ready = json!({"type": "Ready", "status": "False", "lastTransitionTime": "2025-01-01T00:00:00Z"});
        let widget = json!({"apiVersion": "acme.example/v1", "kind": "Widget", "metadata": {"name": name}, "status": {"conditions": [ready]}});
        plane.apply(&widget.to_string());
    }
    let scan = |target| {
        let mut command = celpack();
        command.args(["scan", "--cluster", "-o", "json", "--for", target]);
        command.env("KUBECONFIG", plane.kubeconfig()).run()
    };
    let problems = problems(&scan("wg/two").exits(1).json());
    assert!(
        matches!(&problems[..], [only] if only.ends_with(": two")),
        "{problems:?}"
    );
    assert!(
        scan("wg/three")
            .exits(2)
            .stderr
            .contains("the scan saw no wg/three")
    );
    assert!(
        scan("gadget/two")
            .exits(2)
            .stderr
            .contains("does not serve")
    );
}
