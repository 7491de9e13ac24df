//! The built-in packs, on faults that a real kubelet and scheduler produce.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::Node;
use crate::site::{Replica, Site};
use crate::support::Run;
use crate::workloads::{Fields, deployment};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fault {
    cause: String,
    #[serde(default)]
    container: Fields,
    #[serde(default)]
    pod: Fields,
    lacks: Option<Value>,
}

type Faults = BTreeMap<String, Fault>;

#[test]
#[ignore = "needs a real node"]
fn each_fault_is_one_problem_until_it_is_mended() {
    let faults: Faults = serde_saphyr::from_str(include_str!("faults.yaml")).unwrap();
    let node = Node::boot();
    let site = Site::new(&node.plane, "celpack");
    let sooner = json!({"not-ready": "1m", "stuck-creating": "1m", "unschedulable": "10s"});
    site.configure(&json!({"packs": [
        {"builtin": "*"},
        {"builtin": "workloads", "grants": ["logs"], "for": sooner},
    ]}));

    let mut watch = site.as_admin("scan --cluster -A --watch -o json --config CONFIG");
    let watcher = Replica::spawn(&mut watch, site.path("watcher"));

    site.create([healthy("bystander")]);
    // A few at a time, or the emulated runtime is too slow to answer the kubelet.
    for batch in Vec::from_iter(&faults).chunks(6) {
        let broken = |&(name, it): &(&String, &Fault)| deployment(name, &it.container, &it.pod);
        site.create(batch.iter().map(broken));
        for (name, fault) in batch {
            node.until(&format!("{} of {name}", fault.cause), || {
                let news = ["opened", "changed"].map(|event| told(&watcher, event, "Pod"));
                let mut own = news.iter().flatten().filter(|it| workload(it) == **name);
                own.any(|it| it["diagnoses"][0]["cause"] == fault.cause)
                    .then_some(())
            });
        }
    }
    problems_outlast_a_round_of_restarts(&node, &site, &watcher, &faults);

    let mend = |(name, it): (&String, &Fault)| it.lacks.clone().unwrap_or_else(|| healthy(name));
    site.create(faults.iter().map(mend));
    await_health(&node, &site, &watcher);

    a_dead_node_is_one_problem(&node, &site, &watcher, faults.len() + 1);
    await_health(&node, &site, &watcher);
}

fn problems_outlast_a_round_of_restarts(
    node: &Node,
    site: &Site,
    watcher: &Replica,
    faults: &Faults,
) {
    let before = node.until("three restarts of each crashing pod", || {
        Some(phases(node)).filter(|pods| pods.values().all(|(restarts, _)| *restarts >= 3))
    });
    let ended = told(watcher, "resolved", "Pod").len();
    let mut last = BTreeMap::new();
    node.until("one more restart of each", || {
        let now = phases(node);
        if now != last {
            a_scan_finds_each(site, faults);
        }
        last = now;
        let mut pods = before.iter();
        pods.all(|(pod, (restarts, _))| last[pod].0 > *restarts)
            .then_some(())
    });

    // This rule is for a probe's first kills, and hands over to `crash-loop`.
    let mut ended = told(watcher, "resolved", "Pod").split_off(ended);
    ended.retain(|it| it["rule"] != "workloads/killed-by-probe");
    assert_eq!(ended, [Value::Null; 0]);
}

/// A scan has no memory, so it must know a crash loop in whichever phase it meets it.
fn a_scan_finds_each(site: &Site, faults: &Faults) {
    let problems = problems(site);
    let names = Vec::from_iter(problems.iter().map(|it| &it.name));
    assert_eq!(names, Vec::from_iter(faults.keys()));
    for Problem { name, cause, roots } in &problems {
        // The kubelet at times loses the last run, and then nothing tells how that ended.
        let is_blind = cause == "CrashLoopBackOff" && roots[0]["evidence"]["exitCode"].is_null();
        assert!(*cause == faults[name].cause || is_blind, "{roots:#?}");
    }
}

fn a_dead_node_is_one_problem(node: &Node, site: &Site, watcher: &Replica, pods: usize) {
    node.signal("STOP");
    let root = node.until("the node's death", || told(watcher, "opened", "Node").pop());
    node.until("a symptom on each pod", || {
        let news = ["opened", "changed"].map(|event| told(watcher, event, "Pod"));
        let follows = |it: &&Value| it["symptomOf"] == json!([root["id"]]);
        let symptoms = BTreeSet::from_iter(news.iter().flatten().filter(follows).map(workload));
        (symptoms.len() == pods).then_some(())
    });

    let problems = problems(site);
    let found = Vec::from_iter(problems.iter().map(|it| (&*it.name, &*it.cause)));
    assert_eq!(found, [("localhost", "KubeletUnreachable")]);
    assert_eq!(told(watcher, "resolved", "Node"), [Value::Null; 0]);
    node.signal("CONT");
}

fn await_health(node: &Node, site: &Site, watcher: &Replica) {
    node.until("the end of every finding", || {
        let count = |event| ["Pod", "Node"].map(|kind| told(watcher, event, kind).len());
        (count("opened") == count("resolved") && problems(site).is_empty()).then_some(())
    });
}

fn healthy(name: &str) -> Value {
    deployment(name, &Fields::new(), &Fields::new())
}

struct Problem {
    /// The Deployment or the Node that its first root is about.
    name: String,
    cause: String,
    roots: Vec<Value>,
}

/// What a scan finds now, by name.
fn problems(site: &Site) -> Vec<Problem> {
    let scan = "scan --cluster -A --no-wait --min-severity warning -o json --config CONFIG";
    let report = site.as_admin(scan).run().json();
    let problem = |it: &Value| {
        let finding = |at: &Value| report["findings"][at.as_u64().unwrap() as usize].clone();
        let findings = it["findings"].as_array().unwrap().iter().map(finding);
        let roots = Vec::from_iter(findings.take(it["roots"].as_u64().unwrap() as usize));
        Problem {
            name: workload(&roots[0]),
            cause: it["cause"].as_str().unwrap().to_owned(),
            roots,
        }
    };
    let mut problems = Vec::from_iter(report["problems"].as_array().unwrap().iter().map(problem));
    problems.sort_by(|a, b| a.name.cmp(&b.name));
    problems
}

fn workload(finding: &Value) -> String {
    let object = finding.get("owner").unwrap_or(&finding["object"]);
    object["name"].as_str().unwrap().to_owned()
}

/// The findings on objects of `kind` for which the watcher has printed `event`.
fn told(watcher: &Replica, event: &str, kind: &str) -> Vec<Value> {
    let output = watcher.output();
    // The last line may be half written.
    let whole = output.split_inclusive('\n').filter(|it| it.ends_with('\n'));
    let lines = whole.map(|line| serde_json::from_str::<Value>(line).unwrap());
    Vec::from_iter(lines.filter(|it| it["event"] == event && it["object"]["kind"] == kind))
}

/// The number of restarts and the status of each pod that has been restarted.
fn phases(node: &Node) -> BTreeMap<String, (u32, String)> {
    let table = node.kubectl("get pods --no-headers");
    let row = |line: &str| {
        let columns = Vec::from_iter(line.split_whitespace());
        let restarts: u32 = columns[3].parse().unwrap();
        (restarts > 0).then(|| (columns[0].to_owned(), (restarts, columns[2].to_owned())))
    };
    table.lines().filter_map(row).collect()
}
