//! Everything that the real Helm prints of a release gives the same findings.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::Run;
use crate::support::control_plane::ControlPlane;
use crate::{Probe, found};

const RULE: &str = "{kind: Detection, name: any, resource: {apiVersion: v1, kind: ConfigMap}, when: 'true', \
                    severity: warning, reason: Any, summary: Any., evidence: {message: object.data.a}}";

#[test]
#[ignore = "needs helm, etcd, kube-apiserver and kubectl"]
fn every_output_of_helm_is_read_alike() {
    let plane = ControlPlane::start();
    let chart = plane.path("chart");
    fs::create_dir_all(chart.join("templates")).unwrap();
    let map = |metadata| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata:\n  a: {{{{ .Values.kind }}}}\n"
        )
    };
    for (path, text) in [
        (
            "Chart.yaml",
            "{apiVersion: v2, name: c, version: 1.0.0}".into(),
        ),
        ("values.yaml", "kind: x".into()),
        (
            "templates/a.yaml",
            map("{name: a, annotations: {helm.sh/hook: test}}"),
        ),
        ("templates/b.yaml", map("{name: b}")),
        ("templates/empty.yaml", "# Nothing is enabled.\n".into()),
        (
            "templates/NOTES.txt",
            "1. Run this:\n```\n  kubectl get: it\n```\n".into(),
        ),
    ] {
        fs::write(chart.join(path), text).unwrap();
    }
    let helm = |arguments: &str| {
        let mut helm = Command::new("helm");
        helm.args(arguments.split(' ')).current_dir(plane.path(""));
        helm.env("KUBECONFIG", plane.kubeconfig())
            .env("HOME", plane.path(""));
        helm.run().exits(0).stdout
    };

    let (probe, both) = (Probe::new(RULE), [("a", "x"), ("b", "x")]);
    let check = |arguments, expected: &[_]| {
        let report = probe.scan().arg("-").feed(helm(arguments)).exits(1).json();
        assert_eq!(report["errors"], json!([]), "{arguments}");
        assert_eq!(found(&report), expected, "{arguments}");
    };
    check("template r chart", &both);
    check("install r chart --dry-run=client", &both);
    check("upgrade --install r chart --dry-run=server --debug", &both);
    helm("install r chart");
    check("upgrade r chart --dry-run=client", &both);
    check("get all r", &both);
    check("get manifest r", &both[1..]);
}
