//! A scan keeps less than `examine` is given, and must say the same.

use std::path::Path;

use super::*;
use crate::engine::rule::Rule;
use crate::runtime::scan::{Input, Scan};
use crate::supply::source::{Builtins, read_directory};

fn scan(catalog: &Catalog, objects: &[Value]) -> Report {
    let lines: Vec<_> = objects.iter().map(Value::to_string).collect();
    // Otherwise the scan would derive some.
    let no_slices = r#"{"apiVersion":"discovery.k8s.io/v1","kind":"EndpointSliceList","items":[]}"#;
    let inputs = vec![Input::bytes("objects", lines.join("\n") + "\n" + no_slices)];
    let scan = Scan::new(catalog, now()).complete();
    scan.run(inputs, &()).now_or_never().unwrap().unwrap()
}

#[test]
fn a_scan_agrees_with_examine_on_every_built_in_fixture() {
    let packs = Builtins::standard();
    let catalog_of = |files: &dyn Fn(&str) -> Result<Files, Error>| {
        link(packs.names().map(|name| {
            let verified = Verified::dangerously_unsigned(files(name)?)?;
            Pack::compile(&verified, &PackOptions::unrestricted())
        }))
    };
    // From a directory, every expression is compiled at load, and every file is parsed.
    let catalog = catalog_of(&|name| packs.files(name));
    let eager = catalog_of(&|name| read_directory(format!("packs/{name}")));
    assert_eq!(catalog.projection(), eager.projection());
    assert!((catalog.rules().flat_map(Rule::ids)).eq(eager.rules().flat_map(Rule::ids)));

    let mut findings = 0;
    for name in packs.names() {
        let pack = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("packs")
            .join(name);
        // Two fixtures may hold two versions of one object, of which a scan would take the newer.
        for fixture in std::fs::read_dir(pack.join("fixtures")).unwrap() {
            let path = fixture.unwrap().path();
            let objects = Input::path(&path).values().unwrap();
            let report = scan(&catalog, &objects);
            findings += report.findings().len();
            let examined = examine(&eager, &objects);
            assert_eq!(to_json(&report), to_json(&examined), "{path:?}");
        }
    }
    assert!(findings > 0);
}

#[test]
fn a_scan_keeps_for_queries_only_what_they_read() {
    let catalog = catalog(
        &(query("pods", "list: {apiVersion: v1, kind: Pod}")
            + &detection("own", "Pod", "when: has(object.own)")
            + &detection(
                "asks",
                "Service",
                "with: {pods: pods}\nwhen: has(pods[0].asked)",
            )),
    );
    let objects = [
        object("Pod", "a/pod", json!({"own": 1, "asked": 2})),
        object("Service", "a/service", json!({})),
    ];
    assert_eq!(
        found(&scan(&catalog, &objects)),
        ["p/own pod", "p/asks service"]
    );

    let objects = project(&catalog, &objects);
    let kept = catalog.as_answer(&objects[0]).unwrap();
    assert_eq!(kept.to_json()["asked"], 2);
    assert_eq!(kept.to_json().get("own"), None);
    assert!(!catalog.projection().admits(&kept));
    assert!(catalog.as_answer(&objects[1]).is_none());
}

#[test]
fn every_rule_is_heard_when_one_of_many_waits() {
    let rule = |number| match number % 35 {
        0 => detection(&format!("r{number}"), "Pod", "when: 'true'"),
        1 => detection(
            &format!("r{number}"),
            "Pod",
            "with: {pods: pods}\nwhen: pods.size() > 0",
        ),
        _ => detection(&format!("r{number}"), "Pod", "when: 'false'"),
    };
    let rules: String = (0..72).map(rule).collect();
    let catalog = catalog(&(query("pods", "list: {apiVersion: v1, kind: Pod}") + &rules));
    assert_eq!(
        found(&scan(&catalog, &[object("Pod", "a/pod", json!({}))])),
        [0, 1, 35, 36, 70, 71].map(|number| format!("p/r{number} pod"))
    );
}

/// Enough to be scouted, and all of one template but for some strings.
fn replicas() -> Vec<Value> {
    let replica = |number: usize| {
        let phase = if number % 7 == 5 { "Failed" } else { "Active" };
        let mut body = owned_by("ReplicaSet", "set");
        (body["phase"], body["node"]) = (phase.into(), format!("n{}", number % 3).into());
        object("Pod", &format!("a/pod-{number:04}"), body)
    };
    (0..2000).map(replica).collect()
}

#[test]
fn a_scan_agrees_with_examine_on_replicas() {
    let rules = [
        query(
            "nodes",
            "get: {apiVersion: v1, kind: Node, name: object.node}",
        ),
        query("sets", "list: {apiVersion: apps/v1, kind: ReplicaSet}"),
        detection("failed", "Pod", "when: object.phase == 'Failed'"),
        detection("named", "Pod", "when: object.metadata.name.endsWith('77')"),
        detection(
            "later",
            "Pod",
            "when: object.phase != 'Failed' && object.node == 'n2'",
        ),
        detection(
            "asks",
            "Pod",
            "with: {node: nodes}\nwhen: object.node != 'n0' && node.hasValue()",
        ),
        detection("owned", "Node", "with: {sets: sets}\nwhen: sets.size() > 0"),
    ];
    let catalog = catalog(&rules.concat());
    let mut objects = replicas();
    objects.push(object("Node", "n1", json!({})));
    let report = scan(&catalog, &objects);
    assert_eq!(report.findings().len(), 285 + 20 + 571 + 667);
    assert_eq!(to_json(&report), to_json(&examine(&catalog, &objects)));
}

#[test]
fn replicas_that_no_rule_tells_apart_hide_none_that_one_does() {
    let rules = detection("failed", "Pod", "when: object.phase == 'Failed'")
        + &detection("never", "Pod", "when: object.kind == 'Node'");
    let (catalog, objects) = (catalog(&rules), replicas());
    let report = scan(&catalog, &objects);
    assert_eq!(report.findings().len(), 285);
    assert_eq!(to_json(&report), to_json(&examine(&catalog, &objects)));
}

#[test]
fn a_replica_in_an_excluded_namespace_is_still_said_to_be_skipped() {
    let never = detection("never", "Pod", "when: 'false'");
    let pack = compile("p", &never, &PackOptions::default()).unwrap();
    let catalog = Catalog::builder().pack(pack).exclude_namespaces(["b"]);
    let pods = ["a/one", "a/two", "b/six"].map(|path| object("Pod", path, json!({})));
    let report = scan(&catalog.build().unwrap(), &pods);
    assert!(report.skipped()[0].why().contains("excluded namespaces: b"));
}

#[test]
fn a_pack_pays_for_each_replica_that_it_is_spared() {
    let when = "when: \"!lists.range(size(object.kind) * 100).all(a, lists.range(300).all(b, a + b >= 0))\"";
    let report = scan(&catalog(&detection("slow", "Pod", when)), &replicas());
    let [error] = report.errors() else {
        panic!("{:?}", report.errors());
    };
    assert!(error.message().contains("was cut off"), "{error}");
}
