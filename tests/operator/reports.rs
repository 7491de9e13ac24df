//! PolicyReports, from the installation of their CRDs to the end of the last finding.

use serde_json::{Value, json};

use crate::site::{Replica, Site};
use crate::support::control_plane::ControlPlane;
use crate::support::reports::install_crds;
use crate::support::{Run, eventually};

const WARNING: &str = "some PolicyReports are not current";

#[test]
#[ignore = "needs kube-apiserver"]
fn policy_reports_list_what_is_open() {
    let plane = ControlPlane::start();
    let [site, _, _] = ["ops", "shop", "zoo"].map(|name| Site::new(&plane, name));
    let (pack, _, trust) = site.sign("faults");
    site.configure(&json!({"trust": trust, "packs": [{"volume": pack, "name": "faults"}]}));
    site.install_roles();

    let leader = the_crds_come_later(&site);
    let leader = only_a_change_is_written(&site, leader);
    one_namespace_holds_up_no_other(&site, &leader);
    a_report_ends_with_its_findings(&site, leader);
}

fn the_crds_come_later(site: &Site) -> Replica {
    write_fault(site, "shop", "first", "password=hunter2");
    site.kubectl("label namespace shop fault=yes");
    let replica = site.replica("a");
    replica.await_log(&["opened", "faults/written"]);
    install_crds(site.plane);

    let mut result = await_results(site, "shop", 1).remove(0);
    let id = result["properties"]["resultID"].take();
    replica.await_log(&["opened", id.as_str().unwrap()]);
    let age = jiff::Timestamp::now().as_second()
        - result["timestamp"].take()["seconds"].as_i64().unwrap();
    assert!((0..600).contains(&age), "{age}");
    let uid = site.plane.get("shop", "configmap/first")["metadata"]["uid"].take();
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": "shop", "name": "first", "uid": uid});
    let expected = json!({
        "source": "celpack", "policy": "faults", "rule": "written",
        "result": "fail", "scored": true, "severity": "high",
        "message": "password=[REDACTED]: A fault is written down. The test wants it.",
        "resources": [object],
        "timestamp": null,
        "properties": {
            "resultID": null, "reason": "Written", "severity": "critical", "cause": "OnPurpose",
            "advice": "Delete it.", "runbook": "https://runbooks.example/written",
        },
    });
    assert_eq!(result, expected);

    let listed =
        "get clusterpolicyreports -o=jsonpath={.items[*].summary.warn}{..resources[0].name}";
    eventually("the cluster's report", || {
        (site.kubectl(listed) == "1shop").then_some(())
    });
    assert!(!replica.log().contains(WARNING));
    replica
}

fn only_a_change_is_written(site: &Site, mut leader: Replica) -> Replica {
    let first = await_results(site, "shop", 1);
    site.plane.run(&[
        "-n=shop",
        "patch",
        "configmap/first",
        r#"-p={"data":{"count":"2"}}"#,
    ]);
    let standby = site.replica("b");
    standby.await_log(&["synced"]);
    assert!(leader.terminate().success());
    site.await_leader("b");
    drop(standby);
    let leader = site.replica("b");

    // Equally bad namespaces are taken in the order of their names, so `shop` has had its turn.
    write_fault(site, "zoo", "last", "a");
    await_results(site, "zoo", 1);
    await_writes(site, 3);

    write_fault(site, "shop", "second", "b");
    assert!(await_results(site, "shop", 2).contains(&first[0]));
    await_writes(site, 4);

    // What somebody else has done to a report is put right.
    let empty = r#"-n=shop patch policyreport/celpack-ops --type=merge -p={"results":[]}"#;
    site.plane.run(&Vec::from_iter(empty.split(' ')));
    site.plane
        .run(&["-n=zoo", "delete", "policyreport/celpack-ops"]);
    await_results(site, "shop", 2);
    await_results(site, "zoo", 1);
    leader
}

fn one_namespace_holds_up_no_other(site: &Site, leader: &Replica) {
    // With no controller manager, it is terminating for good.
    site.kubectl("create namespace going");
    site.plane.run(&["-n=going", "create", "configmap", "late"]);
    site.kubectl("delete namespace going --wait=false");
    write_fault(site, "going", "late", "a");
    write_fault(site, "zoo", "more", "a");
    await_results(site, "zoo", 2);
    assert!(!leader.log().contains(WARNING));

    site.plane.apply(
        "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: closed}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], resources: [policyreports, secrets], operations: [CREATE]}]
  validations: [{expression: 'false'}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: closed}
spec: {policyName: closed, validationActions: [Deny]}
",
    );
    let probe = ["create", "secret", "generic", "a", "--dry-run=server"];
    eventually("the policy", || {
        (site.plane.kubectl().args(probe).run().code != 0).then_some(())
    });
    write_fault(site, "ops", "refused", "a");
    leader.await_log(&[WARNING, "closed"]);
    write_fault(site, "zoo", "most", "a");
    await_results(site, "zoo", 3);
    site.kubectl("delete validatingadmissionpolicybinding closed");
    await_results(site, "ops", 1);
    assert_eq!(leader.log().matches(WARNING).count(), 1);
}

fn a_report_ends_with_its_findings(site: &Site, mut leader: Replica) {
    let theirs = json!({
        "apiVersion": "wgpolicyk8s.io/v1alpha2", "kind": "PolicyReport",
        "metadata": {"namespace": "shop", "name": "theirs"},
    });
    site.create([theirs]);
    site.plane.run(&["-n=zoo", "delete", "configmaps", "--all"]);
    await_results(site, "zoo", 0);

    // These end while nobody looks.
    assert!(leader.terminate().success());
    site.plane
        .run(&["-n=shop", "delete", "configmaps", "--all"]);
    site.kubectl("label namespace shop fault-");
    let _leader = site.replica("c");
    let listed = "get policyreports,clusterpolicyreports -A -o=jsonpath={..metadata.name}";
    eventually("the reports to go", || {
        (site.kubectl(listed) == "celpack-ops theirs").then_some(())
    });
}

fn write_fault(site: &Site, namespace: &str, name: &str, fault: &str) {
    let metadata = json!({"namespace": namespace, "name": name});
    site.create([json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"fault": fault}})]);
}

/// Waits until a namespace's report has `count` results, or for none, until it is gone.
fn await_results(site: &Site, namespace: &str, count: usize) -> Vec<Value> {
    eventually(&format!("{count} results in {namespace}"), || {
        let reports = site.plane.get(namespace, "policyreports");
        let Some(report) = reports["items"].get(0) else {
            return (count == 0).then(Vec::new);
        };
        let results = report["results"].as_array().unwrap();
        (results.len() == count && report["summary"]["fail"] == count).then(|| results.clone())
    })
}

/// By the server's own count, since an apply that changes nothing leaves no trace on the object.
fn await_writes(site: &Site, expected: u32) {
    let is_write = |line: &&str| {
        let parts = [
            "apiserver_request_total{",
            r#"group="wgpolicyk8s.io""#,
            r#"verb="APPLY""#,
        ];
        parts.iter().all(|part| line.contains(part))
    };
    let count = |line: &str| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap();
    let writes = eventually("the writes to be counted", || {
        let metrics = site.kubectl("get --raw /metrics");
        let writes: u32 = metrics.lines().filter(is_write).map(count).sum();
        (writes >= expected).then_some(writes)
    });
    assert_eq!(writes, expected);
}
