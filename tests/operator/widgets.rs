//! Scenarios on a custom kind, which needs no controller, and whose checks end as the test says.
//!
//! A supervisor watches every namespace, so they run one after another.

use serde_json::{Value, json};

use crate::site::Site;
use crate::support::control_plane::ControlPlane;
use crate::{approval, brakes, leftovers, parts, schemas};

#[test]
#[ignore = "needs kube-apiserver"]
fn brakes_approvals_and_stored_state() {
    let plane = ControlPlane::start();
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.test"},
        "spec": {
            "group": "example.test", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    plane.apply(&crd.to_string());
    plane.run(&["wait", "--for=condition=Established", "crd", "--all"]);

    let run = |namespace, scenario: fn(&Site, Value)| {
        let site = Site::new(&plane, namespace);
        let (pack, digest, trust) = site.sign("widgets");
        let pack =
            json!({"volume": pack, "contentDigest": digest, "actions": ["set-size", "set-weight"]});
        let config = json!({"trust": trust, "packs": [pack]});
        site.configure(&config);
        site.install_roles();
        scenario(&site, config);
        site.kubectl(&format!(
            "delete --raw /apis/example.test/v1/namespaces/{namespace}/widgets"
        ));
    };
    // First, since it starts without the policy on approvals, which binds the whole cluster.
    run(
        "approval",
        approval::only_an_approver_approves_and_in_no_other_name,
    );
    run("storm", brakes::sixty_faults_at_once);
    run("futile", brakes::a_fix_that_always_fails);
    run("stranded", leftovers::a_change_is_never_left_in_silence);
    run("shop", leftovers::the_released_operators_state_opens);
    run("parts", parts::each_part_can_go);
    run("schemas", schemas::results_fit_in_a_status);
}

/// A widget that is too small. The check of its fix passes if `verdict` is `good`, and fails if `bad`.
pub(crate) fn widget(site: &Site, name: &str, verdict: &str) -> Value {
    json!({
        "apiVersion": "example.test/v1", "kind": "Widget",
        "metadata": {"namespace": site.namespace, "name": name, "labels": {"verdict": verdict}},
        "spec": {"size": 1},
    })
}

/// How many writes a widget's spec has had since it was made.
pub(crate) fn writes(site: &Site, name: &str) -> u64 {
    let widget = site.get(&format!("widget/{name}"));
    widget["metadata"]["generation"].as_u64().unwrap() - 1
}
