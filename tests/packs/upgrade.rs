//! What users of the first release have: packs that build on the built-in ones, and printed roles.

use std::fs;

use serde_json::{Value, json};

use crate::packs;
use crate::support::control_plane::ControlPlane;
use crate::support::{Run, celpack, eventually, repo};

const FIXTURES: &str = "testdata/upgrade";

#[test]
fn released_rules_settings_and_actions_keep_their_names() {
    let config = repo(FIXTURES).join("names.yaml");
    let mut verify = celpack();
    verify.args(["verify", "--config"]).arg(config);
    verify.run().exits(0);
}

/// A diagnosis of a detection that lacks one of its variables is reported as skipped.
#[test]
fn released_detections_keep_their_variables() {
    let mut scan = celpack();
    scan.args(["scan", "-o", "json", "-"]);
    for pack in packs().iter().chain([&repo(FIXTURES).join("dependent")]) {
        scan.arg("--pack").arg(pack);
    }
    let object = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}";
    assert_eq!(scan.feed(object).exits(0).json()["skipped"], json!([]));
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn a_query_that_the_released_roles_forbid_costs_only_its_diagnosis() {
    let plane = ControlPlane::start();
    let fixture = |name| repo(FIXTURES).join(name);
    plane.run(&["create", "serviceaccount", "default"]);
    plane.apply(&fs::read_to_string(fixture("roles.yaml")).unwrap());
    eventually("the roles", || {
        let who = "--as=system:serviceaccount:default:default";
        let mut kubectl = plane.kubectl();
        let asked = kubectl.args(["auth", "can-i", "list", "pods", who]).run();
        (asked.code == 0).then_some(())
    });
    for (name, message) in [
        ("too-big", "3 Insufficient cpu."),
        ("tainted", "3 node(s) had untolerated taint(s)."),
    ] {
        plane.run(&["run", name, "--image=app"]);
        let condition = json!({
            "type": "PodScheduled", "status": "False", "reason": "Unschedulable",
            "message": message, "lastTransitionTime": "2020-01-01T00:00:00Z",
        });
        let status = json!({"conditions": [condition]});
        plane.set_status("default", &format!("pod/{name}"), status);
    }

    let mut scan = celpack();
    scan.args(["scan", "--cluster", "-A", "-o", "json", "--kubeconfig"]);
    scan.arg(plane.kubeconfig_of("default", "default"));
    let report = scan.arg("--config").arg(fixture("celpack.yaml"));
    let report = report.run().exits(1).json();

    let cause = |name: &str| -> &Value {
        let mut findings = report["findings"].as_array().unwrap().iter();
        let finding = findings.find(|it| it["object"]["name"] == name).unwrap();
        &finding["diagnoses"][0]["cause"]
    };
    assert_eq!(cause("too-big"), "InsufficientCPU");
    // These roles cannot list Nodes, so the wider cause is given.
    assert_eq!(cause("tainted"), "PlacementConstraints");
    let [error] = report["errors"].as_array().unwrap().as_slice() else {
        panic!("{}", report["errors"]);
    };
    assert_eq!(error["rule"], "workloads/wanted-nodes-down");
    assert_eq!(error["otherRules"], json!(["workloads/no-node-fits"]));
}
