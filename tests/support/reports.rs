//! The CRDs of PolicyReports.

use serde_json::json;

use super::control_plane::ControlPlane;

/// CRDs with the constraints of the specification's first and strictest `v1alpha2`, on the fields
/// that celpack writes. A server-side apply of any other field fails.
pub(crate) fn install_crds(plane: &ControlPlane) {
    let [text, integer] = ["string", "integer"].map(|name| json!({"type": name}));
    let one_of = |words: &[&str]| json!({"type": "string", "enum": words});
    let reference =
        json!({"apiVersion": text, "kind": text, "namespace": text, "name": text, "uid": text});
    let result = json!({
        "source": text, "policy": text, "rule": text, "message": text,
        "result": one_of(&["pass", "fail", "warn", "error", "skip"]),
        "severity": one_of(&["high", "medium", "low"]),
        "scored": {"type": "boolean"},
        "resources": {"type": "array", "items": {"type": "object", "properties": reference}},
        "properties": {"type": "object", "additionalProperties": text},
        "timestamp": {
            "type": "object", "required": ["seconds", "nanos"],
            "properties": {"seconds": integer, "nanos": {"type": "integer", "format": "int32"}},
        },
    });
    let counts = json!({"pass": integer, "fail": integer, "warn": integer, "error": integer, "skip": integer});
    let report = json!({
        "results": {"type": "array", "items": {"type": "object", "required": ["policy"], "properties": result}},
        "summary": {"type": "object", "properties": counts},
    });
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": report}});
    for (kind, scope) in [
        ("PolicyReport", "Namespaced"),
        ("ClusterPolicyReport", "Cluster"),
    ] {
        let plural = format!("{}s", kind.to_lowercase());
        let crd = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.wgpolicyk8s.io")},
            "spec": {
                "group": "wgpolicyk8s.io", "scope": scope, "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1alpha2", "served": true, "storage": true, "schema": schema}],
            },
        });
        plane.apply(&crd.to_string());
    }
    plane.run(&["wait", "--for=condition=Established", "crd", "--all"]);
}
