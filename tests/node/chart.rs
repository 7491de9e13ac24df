//! The Helm chart, with the image of the Containerfile.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Node, REGISTRY_IN_POD, is_ready};
use crate::support::chart::Chart;
use crate::support::reports::install_crds;
use crate::support::{Run, repo};

#[test]
#[ignore = "needs a real node"]
fn short_install_finds_a_fault_with_a_pack_from_an_image_volume() {
    let node = Node::boot();
    let (chart, mut values) = prepare(&node);
    let image = node.push_pack("faults", &signed(&node, "faults", "1.0.0"));
    values["files"] = json!({"platform.pub": node.public_key()});
    values["config"] = json!({
        "trust": [{"name": "platform", "key": "platform.pub"}],
        "packs": [{"name": "faults", "image": image}],
    });
    values["imageVolumes"] = json!(["faults"]);
    chart.set(&values);
    chart.install();

    let pod = await_rollout(&node).remove(0);
    assert_eq!(pod["spec"]["volumes"][2]["image"]["reference"], image);
    write_fault(&node, "first");
    let results = await_faults(&node, 1);
    assert_eq!(results[0]["resources"][0]["name"], "first");
    assert_eq!(results[0]["properties"]["cause"], "OnPurpose");
}

#[test]
#[ignore = "needs a real node"]
fn upgrades_refuse_a_tampered_pack_and_lose_no_finding() {
    let node = Node::boot();
    let (chart, mut values) = prepare(&node);
    by_default_it_reports(&node, &chart, &values);

    let [faults, memory] = ["faults", "pack"].map(|name| signed(&node, name, "1.0.0"));
    let memory = node.push_pack("memory", &memory);
    values["imageVolumes"] = json!(["faults"]);
    values["config"] = json!({
        "trust": [{"name": "platform", "key": node.public_key()}],
        "registries": [{"host": REGISTRY_IN_POD, "plainHttp": true}],
        "packs": [
            {"name": "faults", "image": node.push_pack("faults", &faults)},
            {"name": "memory", "image": memory},
        ],
    });
    chart.set(&values);
    chart.install();
    // It is ready only if the pack that it pulls has loaded too.
    let old = await_rollout(&node).remove(0);
    write_fault(&node, "first");
    await_faults(&node, 1);

    fs::write(faults.join("rules.yaml"), "").unwrap();
    values["config"]["packs"][0]["image"] = node.push_image("faults", None, &faults, &[]).into();
    chart.set(&values);
    chart.install();
    let before = the_old_pod_stays_at_work(&node, &old);

    // `celpack rbac` pulls on the host, and the kubelet takes any name for the registry.
    let on_host = |image: &str| image.replace(REGISTRY_IN_POD, node.registry.host());
    let next = node.push_pack("faults", &signed(&node, "faults", "1.1.0"));
    values["config"]["registries"][0]["host"] = node.registry.host().into();
    values["config"]["packs"] = json!([
        {"name": "faults", "image": on_host(&next)},
        {"name": "memory", "image": on_host(&memory), "actions": ["set-memory-limit"]},
    ]);
    values["imageVolumes"] = json!(["faults", "memory"]);
    values["replicas"] = 2.into();
    chart.set(&values);
    chart.print_access().exits(0);
    chart.install();
    the_new_pods_carry_on(&node, &before);
}

fn by_default_it_reports(node: &Node, chart: &Chart, values: &Value) {
    node.kubectl("run typo --image absent");
    chart.set(values);
    chart.helm("install --wait --timeout 15m celpack").exits(0);
    let events = "get events -A --field-selector reportingComponent=celpack.dev/supervisor";
    node.until("a finding of the built-in packs", || {
        node.kubectl(events).find("pod/typo")
    });
    assert!(!node.kubectl(events).contains("OutOfDate"));
    node.kubectl("delete pod typo --wait=false");
}

/// Gives the results that are then open.
fn the_old_pod_stays_at_work(node: &Node, old: &Value) -> Vec<Value> {
    let new = node.until("a second Pod", || {
        let mut pods = pods(node).into_iter();
        pods.find(|pod| name(pod) != name(old))
    });
    let describe = format!("-n ops describe pod {}", name(&new));
    node.until("the refusal", || {
        let described = node.kubectl(&describe);
        let mut lines = described.lines();
        let is_refusal = |it: &str| it.contains("PackNotLoaded") && it.contains("rules.yaml");
        lines.any(is_refusal).then_some(())
    });
    // The kubelet hands it the new config too, which names a volume that it lacks.
    let log = format!("-n ops logs {}", name(old));
    node.until("the old Pod to reload", || {
        node.kubectl(&log).find("a pack did not load")
    });
    write_fault(node, "second");
    let results = await_faults(node, 2);
    let ready = Vec::from_iter(pods(node).into_iter().filter(is_ready));
    assert_eq!(Vec::from_iter(ready.iter().map(name)), [name(old)]);
    results
}

fn the_new_pods_carry_on(node: &Node, before: &[Value]) {
    let pods = await_rollout(node);
    assert_eq!(pods.len(), 2);
    for pod in &pods {
        node.until("the new version, under its policy", || {
            let log = node.kubectl(&format!("-n ops logs {}", name(pod)));
            log.find("1.1.0").and(log.find("policy is in force"))
        });
    }
    write_fault(node, "third");
    let after = await_faults(node, 3);
    // With its id, and the time at which it was first reported.
    assert!(before.iter().all(|it| after.contains(it)), "{after:?}");
    let reasons = "get events --field-selector involvedObject.kind=ConfigMap \
                   -o jsonpath={.items[*].reason}";
    node.until("the third Event", || {
        (node.kubectl(reasons).split(' ').count() >= 3).then_some(())
    });
    assert_eq!(node.kubectl(reasons), "Written Written Written");
}

/// Pushes the image and makes a restricted namespace. Gives the least values that install.
fn prepare(node: &Node) -> (Chart, Value) {
    let root = node.path("root");
    let mut rootfs = Command::new(repo("scripts/rootfs"));
    rootfs.arg(env!("CARGO_BIN_EXE_celpack")).arg(&root);
    rootfs.run().exits(0);

    let containerfile = fs::read_to_string(repo("Containerfile")).unwrap();
    let (_, stage) = containerfile.split_once("FROM scratch\n").unwrap();
    let flags = stage.lines().filter_map(|line| match line.split_once(' ') {
        Some(("COPY", "--from=build /rootfs /")) => None,
        Some(("ENV", pair)) => Some(format!("--env={pair}")),
        Some(("USER", user)) => Some(format!("--user={user}")),
        Some(("ENTRYPOINT", list)) => {
            let words: Vec<String> = serde_json::from_str(list).unwrap();
            Some(format!("--entrypoint={}", words.join(",")))
        }
        _ => panic!("no flag of crane is known for `{line}`"),
    });
    let flags = Vec::from_iter(flags);
    let flags = Vec::from_iter(flags.iter().map(String::as_str));
    let tagged = format!("celpack:{}", env!("CARGO_PKG_VERSION"));
    node.push_image(&tagged, None, &root, &flags);

    install_crds(&node.plane);
    node.kubectl("create namespace ops");
    node.kubectl("label namespace ops pod-security.kubernetes.io/enforce=restricted");
    let values = json!({"image": {"repository": "celpack"}});
    (Chart::new(&node.path("")), values)
}

/// A signed copy of one of the packs in `tests/operator`.
fn signed(node: &Node, name: &str, version: &str) -> PathBuf {
    let pack = node.path(&format!("{name}-{version}"));
    fs::create_dir(&pack).unwrap();
    for file in ["pack.yaml", "rules.yaml"] {
        let text = fs::read_to_string(repo("tests/operator").join(name).join(file)).unwrap();
        fs::write(pack.join(file), text.replace("1.0.0", version)).unwrap();
    }
    node.sign_pack(&pack);
    pack
}

/// Waits until the only Pods are ready ones of the latest release, and gives them.
fn await_rollout(node: &Node) -> Vec<Value> {
    node.until("the rollout", || {
        let deployment = node.find("ops", "deployment/celpack")?;
        let (wanted, status) = (&deployment["spec"]["replicas"], &deployment["status"]);
        let is_done = status["observedGeneration"] == deployment["metadata"]["generation"]
            && status["updatedReplicas"] == *wanted
            && status["readyReplicas"] == *wanted;
        let pods = is_done.then(|| pods(node))?;
        (*wanted == pods.len()).then_some(pods)
    })
}

fn pods(node: &Node) -> Vec<Value> {
    serde_json::from_value(node.plane.get("ops", "pods")["items"].take()).unwrap()
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

fn write_fault(node: &Node, name: &str) {
    node.kubectl(&format!("create configmap {name} --from-literal fault=a"));
}

/// Waits until the PolicyReport has `count` results of the pack `faults`, and gives them.
fn await_faults(node: &Node, count: usize) -> Vec<Value> {
    node.until(&format!("{count} in the PolicyReport"), || {
        let report = node.find("default", "policyreport/celpack-ops")?;
        let mut results = report["results"].as_array()?.clone();
        results.retain(|it| it["policy"] == "faults");
        (results.len() == count).then_some(results)
    })
}
