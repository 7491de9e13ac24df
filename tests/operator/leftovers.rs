//! Changes that cannot be seen through, and state that another program has left.

use std::fs;

use serde_json::{Value, json};

use crate::site::{Replica, Site};
use crate::support::{Run, repo};
use crate::widgets::{widget, writes};

pub(crate) fn a_change_is_never_left_in_silence(site: &Site, config: Value) {
    let check = || {
        site.as_admin("policy --config CONFIG --service-account NS:actor --check")
            .run()
    };
    site.create([widget(site, "blocked", "none")]);
    assert!(check().exits(1).stdout.contains("missing"));
    site.install_policy();
    assert!(
        check()
            .exits(0)
            .stdout
            .contains("enforced    widgets.example.test")
    );

    // Narrowing another action outdates the policy that a revert depends on.
    let mut replica = site.replica("a");
    site.await_told("blocked", "ActionApplied by a");
    replica.await_metric("celpack_policy_enforced 1");
    let mut narrowed = config;
    narrowed["packs"][0]["actions"][1] = json!({"name": "set-weight", "bounds": {"max": 5}});
    site.configure(&narrowed);
    replica.await_metric("celpack_policy_enforced 0");
    let said = check().exits(1).stdout;
    assert!(
        said.contains("differs") && said.contains("unenforced"),
        "{said}"
    );
    site.kubectl("label widget/blocked --overwrite verdict=bad");
    assert!(
        site.await_told("blocked", "ActionStranded by a")
            .contains("unenforced")
    );
    site.install_policy();
    site.await_told("blocked", "ActionReverted by a");
    let told = [
        "ActionApplied by a",
        "ActionStranded by a",
        "ActionReverted by a",
    ];
    assert_eq!(site.changes("blocked")[..3], told);
    site.kubectl("delete widget/blocked");

    // With its pack revoked, only a person can take a change back.
    site.create([widget(site, "revoked", "none")]);
    site.await_told("revoked", "ActionApplied by a");
    let mut revoked = narrowed.clone();
    revoked["revoked"] = json!([narrowed["packs"][0]["contentDigest"]]);
    site.configure(&revoked);
    let note = site.await_told("revoked", "ActionStranded by a");
    let undo = note
        .split([' ', ';'])
        .find(|it| it.starts_with('['))
        .unwrap();
    site.kubectl(&format!("patch widget/revoked --type=json --patch={undo}"));
    assert_eq!(site.get("widget/revoked")["spec"], json!({"size": 1}));
    replica.await_log(&[r#"outcome="stranded""#, "undo=", "notGranted"]);
    assert!(replica.terminate().success());
    let log = replica.log();
    let held_up = Vec::from_iter(log.lines().filter_map(|it| it.split_once("held up")));
    assert!(held_up.windows(2).all(|it| it[0].1 != it[1].1), "{log}");

    site.configure(&narrowed);
    a_signal_leaves_the_record(site);
}

fn a_signal_leaves_the_record(site: &Site) {
    site.create([widget(site, "manual", "none")]);
    let apply = r#"apply widgets/set-size manual -n NS --config CONFIG --wait --params={"size":2}"#;
    let mut apply = site.celpack(&site.plane.kubeconfig_of(site.namespace, "actor"), apply);
    let mut process = Replica::spawn(&mut apply, site.path("apply"));
    process.await_log(&["Waiting for the check"]);
    assert_eq!(process.terminate().code(), Some(4));
    let record: Value = serde_json::from_str(&process.output()).unwrap();
    assert_eq!(
        (&record["outcome"], writes(site, "manual")),
        (&json!("applied"), 1)
    );
    assert!(record["undo"].is_array());
}

/// The pack that this state is about is not loaded, so both the finding and the change are told.
pub(crate) fn the_released_operators_state_opens(site: &Site, _: Value) {
    let released = |name: &str| -> Value {
        let path = repo("testdata/released/operator").join(name);
        serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
    };
    let (memory, state) = (
        released("watcher-memory.json"),
        released("executor-state.json"),
    );
    let findings =
        json!({"number": 7, "memory": memory, "plans": {"a": [state["running"][0]["plan"]]}});
    let store = |name: &str, value: &Value| {
        let metadata = json!({"namespace": site.namespace, "name": name});
        let data = json!({"state.json": value.to_string()});
        site.create([
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}),
        ]);
    };
    store("celpack-findings", &findings);
    store("celpack-actions", &state);

    let mut replica = site.replica("a");
    assert!(
        site.await_told("web", "ActionStranded by a")
            .contains("+ spec.replicas: 3")
    );
    assert!(
        site.await_told("web", "NoLongerWatched by a")
            .contains("Small")
    );
    assert!(replica.terminate().success());

    // The released ConfigMap stays, and must not bring its finding back.
    let mut replica = site.replica("b");
    replica.await_log(&["synced"]);
    assert!(replica.terminate().success());
    assert!(!replica.log().contains("resolved"));

    store("celpack-actions", &json!({"version": "v2"}));
    let mut replica = site.replica("c");
    assert_eq!(replica.await_exit().code(), Some(2));
    assert!(replica.log().contains("stored as version"));
}
