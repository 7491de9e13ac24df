//! The built-in packs on a real cluster, with an account that holds only the printed roles.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::harness::{assert_hidden, assert_no_errors, entries, found, isolated, scan, text};
use crate::prometheus::{PASSWORD, Server};
use crate::support::control_plane::ControlPlane;
use crate::support::{Run, eventually, repo};

#[test]
#[ignore = "needs etcd, kube-apiserver, prometheus and ../shared"]
fn five_incidents_are_diagnosed_with_the_printed_roles() {
    let (plane, prometheus) = (&ControlPlane::start(), Server::start());
    // Later than the objects' creation, so that no finding is still pending.
    let now = SystemTime::now() + Duration::from_mins(5);
    let kubeconfig = least_privileged(plane);
    let scan = |scope: &[&str]| {
        let mut scan = scan(&kubeconfig);
        scan.env("SSL_CERT_FILE", prometheus.ca_file()).args(scope);
        let flags = ["--prometheus", &prometheus.url, "--now", &rfc3339(now)];
        scan.args(flags).run()
    };

    let fresh = scan(&["-A"]).exits(0).json();
    assert_eq!((found(&fresh), &fresh["pending"]), (vec![], &json!([])));
    let absent = [
        "clickhouse",
        "cloudnative-pg",
        "external-secrets",
        "flux",
        "pravega",
    ];
    let mut not_yet = [&absent[..], &["cert-manager", "keda"]].concat();
    not_yet.sort_unstable();
    assert_eq!(inactive(&fresh), not_yet);

    install_crds(plane);
    create_incidents(plane, now);
    for (claim, share) in [("data", 0.96), ("roomy", 0.4)] {
        let labels = [("namespace", "shop"), ("persistentvolumeclaim", claim)];
        let write = |name, bytes| prometheus.write(name, &labels, bytes, now);
        write("kubelet_volume_stats_capacity_bytes", 1e10);
        write("kubelet_volume_stats_used_bytes", 1e10 * share);
    }

    let outcome = scan(&["-A"]).exits(1);
    assert_hidden(&outcome, "hunter2");
    assert_hidden(&outcome, PASSWORD);
    let report = outcome.json();
    assert_no_errors(&report);
    assert_eq!(inactive(&report), absent);
    let incidents = [
        "cert-manager/certificate-not-ready shop-tls: IssuerNotReady, blames corporate",
        "cert-manager/issuer-not-ready corporate: ",
        "keda/pinned-at-max worker: MaximumTooLow, plans 15",
        "networking/no-endpoints misspelt: NoMatchingPods",
        "storage/nearly-full data: ClaimTooSmall, plans \"15Gi\"",
        "workloads/oom-killed web-5d9c7-x7k2p: MemoryLimitTooLow, blames web, plans \"384Mi\"",
    ];
    assert_eq!(diagnosed(&report), incidents);

    // The ClusterIssuer is outside the scope, and is still reported as the root.
    let report = scan(&["-n", "shop"]).exits(1).json();
    assert_no_errors(&report);
    assert_eq!(diagnosed(&report), incidents);
}

/// The kubeconfig of an account that holds what `celpack rbac` prints.
fn least_privileged(plane: &ControlPlane) -> PathBuf {
    plane.run(&["create", "serviceaccount", "scanner"]);
    let args = ["rbac", "--service-account", "default:scanner"];
    plane.apply(&isolated().args(args).run().exits(0).stdout);
    let who = "--as=system:serviceaccount:default:scanner";
    eventually("the roles", || {
        let mut kubectl = plane.kubectl();
        (kubectl.args([who, "get", "pods", "-A"]).run().code == 0).then_some(())
    });
    plane.kubeconfig_of("default", "scanner")
}

fn install_crds(plane: &ControlPlane) {
    for name in [
        "cert-manager.io_certificaterequests",
        "cert-manager.io_certificates",
        "cert-manager.io_clusterissuers",
        "cert-manager.io_issuers",
        "keda.sh_scaledobjects",
    ] {
        let path = repo(&format!("../shared/data/crds/{name}.yaml"));
        plane.apply(&std::fs::read_to_string(path).expect("the CRDs in ../shared"));
    }
    let established = "--for=condition=Established";
    plane.run(&["wait", established, "--timeout=2m", "crd", "--all"]);
}

fn create_incidents(plane: &ControlPlane, now: SystemTime) {
    plane.run(&["create", "namespace", "shop"]);
    let earlier = rfc3339(now - Duration::from_mins(30));
    let manifests = include_str!("incidents.yaml").replace("HALF_AN_HOUR_AGO", &earlier);
    let name = |kind: &Value, name: &Value| format!("{}/{}", text(kind), text(name));
    for manifest in manifests.split("\n---\n") {
        let mut object: Value = serde_saphyr::from_str(manifest).unwrap();
        let status = object.as_object_mut().unwrap().remove("status");
        object["metadata"]["namespace"] = "shop".into();
        if let Some(owner) = object.pointer_mut("/metadata/ownerReferences/0") {
            let live = plane.get("shop", &name(&owner["kind"], &owner["name"]));
            owner["uid"] = live["metadata"]["uid"].clone();
        }
        plane.apply(&object.to_string());
        if let Some(status) = status {
            let name = name(&object["kind"], &object["metadata"]["name"]);
            plane.set_status("shop", &name, status);
        }
    }
}

fn rfc3339(time: SystemTime) -> String {
    format!("{:.0}", jiff::Timestamp::try_from(time).unwrap())
}

fn inactive(report: &Value) -> Vec<&str> {
    let packs = entries(report, "inactive").iter();
    let mut packs = Vec::from_iter(packs.map(|it| text(&it["pack"])));
    packs.sort_unstable();
    packs
}

/// Each finding with its causes, their culprits and the values that their plans set, sorted.
fn diagnosed(report: &Value) -> Vec<String> {
    let cause = |diagnosis: &Value| {
        let mut line = text(&diagnosis["cause"]).to_owned();
        if let Some(culprit) = diagnosis["culprit"]["name"].as_str() {
            line += &format!(", blames {culprit}");
        }
        if let Some(change) = entries(&diagnosis["plan"], "patch").last() {
            line += &format!(", plans {}", change["value"]);
        }
        line
    };
    let line = |finding: &Value| {
        let causes = Vec::from_iter(entries(finding, "diagnoses").iter().map(cause)).join("; ");
        let (rule, name) = (text(&finding["rule"]), text(&finding["object"]["name"]));
        format!("{rule} {name}: {causes}")
    };
    let mut lines = Vec::from_iter(entries(report, "findings").iter().map(line));
    lines.sort();
    lines
}
