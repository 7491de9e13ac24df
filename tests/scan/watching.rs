//! What `--watch` prints for people.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::incident::Site;
use crate::support::celpack;
use crate::support::control_plane::ControlPlane;

const RULES: &str = "
kind: Detection
name: bad
resource: {apiVersion: v1, kind: ConfigMap}
when: object.?data.?bad.hasValue()
severity: warning
reason: Bad
summary: It says so.
runbook: https://runbooks.example/bad
commands: [kubectl get cm $name]
symptomOf:
  objects: \"object.?data.?after.optMap(it, [{'apiVersion': 'v1', 'kind': 'ConfigMap', 'name': it}]).orValue([])\"
---
kind: Detection
name: any
resource: {apiVersion: v1, kind: ConfigMap}
when: 'true'
severity: info
reason: Exists
summary: It exists.
";

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn each_event_shows_its_guidance_its_root_or_its_ending() {
    let (site, plane) = (Site::new(), ControlPlane::start());
    std::fs::write(site.path("pack/rules.yaml"), RULES).unwrap();
    plane.run(&["create", "configmap", "root", "--from-literal=bad=1"]);
    let mut command = celpack();
    command.args([
        "scan",
        "--cluster",
        "--watch",
        "--min-severity",
        "warning",
        "--pack",
    ]);
    command
        .arg(site.path("pack"))
        .env("KUBECONFIG", plane.kubeconfig());
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut expect = |expected: &[&str]| {
        let printed = lines.by_ref().take(expected.len()).map(Result::unwrap);
        assert_eq!(Vec::from_iter(printed), expected);
    };

    expect(&[
        "opened    warning   ConfigMap default/root  Bad",
        "  try       kubectl get cm root",
        "  runbook   https://runbooks.example/bad",
    ]);
    plane.apply(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: leaf}, data: {bad: '1', after: root}}",
    );
    expect(&[
        "opened    warning   ConfigMap default/leaf  Bad",
        "  follows   ConfigMap default/root: Bad",
    ]);
    plane.run(&["delete", "configmap", "leaf"]);
    expect(&["resolved  warning   ConfigMap default/leaf  Bad (the object is gone)"]);
    plane.run(&["annotate", "configmap", "root", "celpack.dev/ignore=bad"]);
    expect(&["resolved  warning   ConfigMap default/root  Bad (silenced)"]);
    child.kill().unwrap();
    child.wait().unwrap();
}
