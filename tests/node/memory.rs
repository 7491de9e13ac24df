//! The supervisor, on containers that the kernel really kills for memory.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Node, is_ready};
use crate::site::Site;
use crate::support::repo;
use crate::workloads::{Fields, deployment};

#[test]
#[ignore = "needs a real node"]
fn a_limit_is_raised_until_the_container_lives() {
    let node = Node::boot();
    let site = Site::new(&node.plane, "celpack");
    site.configure(&config(&node));
    site.create([needing("modest", 76), needing("greedy", 108)]);
    site.install_roles();
    site.install_policy();
    let _replica = site.replica("a");

    // The Events are in the workloads' namespace.
    let workloads = Site {
        namespace: "default",
        ..site
    };
    let passed = "ActionPassed by a";
    for name in ["modest", "greedy"] {
        node.until(&format!("a verified fix of {name}"), || {
            workloads.changes(name).into_iter().find(|it| it == passed)
        });
    }
    let (applied, reverted) = ("ActionApplied by a", "ActionReverted by a");
    assert_eq!(workloads.changes("modest"), [applied, passed]);
    assert_eq!(
        workloads.changes("greedy"),
        [applied, reverted, applied, passed]
    );
    let mut events = workloads.events("greedy").into_iter();
    let revert = events.find(|it| it["reason"] == "ActionReverted").unwrap();
    let note = revert["note"].as_str().unwrap();
    assert!(note.contains("killed for memory again"), "{note}");

    for (name, limit) in [("modest", "96Mi"), ("greedy", "128Mi")] {
        let pods = workloads.kubectl(&format!("get pods -l app={name} -o json"));
        let pods: Value = serde_json::from_str(&pods).unwrap();
        let [pod] = &pods["items"].as_array().unwrap()[..] else {
            panic!("{pods}");
        };
        let resources = &pod["spec"]["containers"][0]["resources"];
        assert_eq!(resources["limits"]["memory"], limit);
        assert_eq!(pod["status"]["containerStatuses"][0]["restartCount"], 0);
        assert!(is_ready(pod));
    }
}

/// Grants the action of the built-in pack, in a signed copy that waits for seconds and not minutes.
fn config(node: &Node) -> Value {
    let pack = node.path("workloads");
    fs::create_dir(&pack).unwrap();
    for entry in fs::read_dir(repo("packs/workloads")).unwrap() {
        let (path, name) = entry.map(|it| (it.path(), it.file_name())).unwrap();
        if path.is_file() && !name.to_string_lossy().ends_with("tests.yaml") {
            let text = fs::read_to_string(path).unwrap();
            let text = text.replace("cooldown: 30m", "cooldown: 20s");
            let text = text.replace("stableFor: 10m", "stableFor: 30s");
            fs::write(pack.join(name), text).unwrap();
        }
    }
    node.sign_pack(&pack);
    let digest = celpack::files::Digest::of(fs::read(pack.join("pack.sum")).unwrap());
    json!({
        "trust": [{"name": "platform", "key": node.public_key()}],
        "packs": [{
            "volume": pack,
            "contentDigest": digest.to_string(),
            "actions": [{"name": "set-memory-limit", "namespaces": ["default"]}],
        }],
    })
}

/// A Deployment whose container holds this many mebibytes, under a limit of 64.
fn needing(name: &str, mebibytes: u32) -> Value {
    let hold = format!("dd if=/dev/zero bs={mebibytes}M count=1 | sleep inf");
    let container = Fields::from_iter([
        ("command".into(), json!(["sh", "-c", hold])),
        ("resources".into(), json!({"limits": {"memory": "64Mi"}})),
    ]);
    let mut deployment = deployment(name, &container, &Fields::new());
    // A pod that is killed never counts as available, so a revert leaves the rollout unfinished.
    deployment["spec"]["minReadySeconds"] = 30.into();
    deployment
}
