//! What needs a real API server.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::control_plane::ControlPlane;
use crate::support::{Run, celpack, eventually, free_ports, repo};
use crate::{assert_problems, detection, lint, pack, widget_crd};

/// One test, since a control plane is slow to start.
#[test]
#[ignore = "needs kube-apiserver, etcd, kubectl and python3"]
fn a_real_server_agrees_with_the_table_and_lends_its_schemas() {
    let plane = ControlPlane::start();
    the_table_is_current(&plane);
    lint_takes_schemas_from(&plane);
}

fn the_table_is_current(plane: &ControlPlane) {
    let dir = tempfile::tempdir().unwrap();
    let mut script = Command::new("python3");
    script.arg(repo("scripts/builtin_types.py")).arg(dir.path());
    script
        .env("KUBECONFIG", plane.kubeconfig())
        .env("KUBECACHEDIR", plane.path("cache"));
    script.run().exits(0);
    for file in ["kinds.txt", "types.txt"] {
        let [made, stored] = [dir.path(), &repo("src/language/schema/builtin")]
            .map(|dir| fs::read(dir.join(file)).unwrap());
        assert!(
            made == stored,
            "run `scripts/builtin_types.py src/language/schema/builtin`"
        );
    }
}

fn lint_takes_schemas_from(plane: &ControlPlane) {
    plane.apply(&widget_crd(
        "{spec: {type: object, properties: {size: {type: integer, default: 1}}}}",
    ));
    plane.run(&["create", "serviceaccount", "without-roles"]);
    let kubeconfig = plane.kubeconfig_of("default", "without-roles");
    let flags = ["--cluster", "--kubeconfig", kubeconfig.to_str().unwrap()];

    let dir = pack(&[
        &detection(
            "a",
            "a.example/* Widget",
            "when: object.spec.size > object.spec.siz",
        ),
        &detection(
            "b",
            "apps/v1 Deployment",
            "when: object.spec.replicas > object.status.replica",
        ),
        &detection(
            "c",
            "v1 Pod",
            "when: object.metadata.name == object.spec.containers[0].image",
        ),
        &detection("e", "batch/v1 Job", "when: object.spec.backoffLimit > 1"),
        &detection("d", "b.example/v1 Absent", "when: object.anything"),
    ]);
    let report = eventually("the CRD's schema to be published", || {
        Some(lint(dir.path(), &flags))
            .filter(|report| report["unchecked"] == json!(["b.example/v1 Absent"]))
    });
    assert_problems(
        &report,
        &["`size`?", "`replicas`?"],
        &["`object.status` may be absent"],
    );

    let server = fs::read_to_string(plane.path("server")).unwrap();
    let closed = format!("https://127.0.0.1:{}", free_ports());
    let elsewhere = fs::read_to_string(&kubeconfig)
        .unwrap()
        .replace(server.trim(), &closed);
    fs::write(&kubeconfig, elsewhere).unwrap();
    celpack()
        .arg("lint")
        .args(flags)
        .arg(dir.path())
        .run()
        .exits(4);
}
