//! The Helm chart, as far as it can be tried without a node.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::site::{Replica, Site};
use crate::support::chart::Chart;
use crate::support::control_plane::ControlPlane;
use crate::support::{Run, celpack, eventually, repo};

const IMAGE: &str = "registry.example/celpack";

fn granting(action: Value) -> Value {
    let packs = json!([{"builtin": "workloads", "actions": [action]}]);
    json!({"image": {"repository": IMAGE}, "config": {"packs": packs}})
}

#[test]
fn the_default_roles_are_those_of_the_built_in_packs() {
    let args = "rbac --values charts/celpack/values.yaml --namespace release-namespace";
    let file = "charts/celpack/files/default-access.yaml";
    let printed = celpack().args(args.split(' ')).run().exits(0).stdout;
    let is_current = printed == fs::read_to_string(repo(file)).unwrap();
    assert!(is_current, "run `celpack {args} > {file}`");
}

#[test]
fn a_mistake_in_the_values_is_named_with_its_line() {
    for (values, wanted) in [
        ("replicas: 2\nconfig:\n  pakcs: []", "stdin:3:3"),
        ("config:", "stdin:1:"),
        ("files: {../key: text}", "not the plain name of a file"),
        ("apiVersion: celpack.dev/v1", "under the key `config`"),
        ("[]", "expected the values of the Helm chart"),
    ] {
        let args = ["rbac", "--values=/dev/stdin", "-n=ops"];
        let outcome = celpack().args(args).feed(values).exits(2);
        assert!(outcome.stderr.contains(wanted), "{outcome:?}");
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn one_command_prints_the_policies_and_then_the_roles() {
    let print = |args: &str| {
        let args = format!("{args} --config testdata/demo/celpack.yaml");
        celpack().args(args.split(' ')).run().exits(0).stdout
    };
    for (accounts, policy) in [
        ("--service-account a:b", "--service-account a:b"),
        (
            "--service-account a:b --acting-account a:c",
            "--service-account a:c --catch-all",
        ),
    ] {
        let apart = print(&format!("policy {policy}")) + &print(&format!("rbac {accounts}"));
        assert_eq!(print(&format!("rbac --policies {accounts}")), apart);
    }
}

#[test]
#[ignore = "needs helm"]
fn helm_refuses_bad_values_and_stale_roles() {
    let directory = tempfile::tempdir().unwrap();
    let chart = Chart::new(directory.path());
    let refuses = |flags: &str, wanted: &str| {
        let args = format!("template celpack {flags}");
        let outcome = chart.helm(args.trim()).exits(1);
        assert!(outcome.stderr.contains(wanted), "{outcome:?}");
    };
    chart.set(&json!({}));
    refuses("", "set image.repository");

    chart.set(&json!({"image": {"repository": IMAGE}}));
    chart.helm("lint --strict").exits(0);
    refuses("--set replica=2", "'replica' not allowed");
    refuses("--set config.packs[0].image=a:1", "does not match pattern");
    refuses("--set imageVolumes[0]=acme", "no entry of config.packs");
    refuses("--set alerts.enabled=true", "podMonitor.enabled");

    chart.set(&granting(json!("set-memory-limit")));
    refuses("", "run `celpack rbac --values values.yaml --namespace ops");
    chart.print_access().exits(0);
    chart.helm("lint --strict").exits(0);
    chart
        .helm("template celpack --set config.execution.paused=true")
        .exits(0);
    refuses(
        "--set config.exclude.namespaces[0]=a",
        "config.exclude has changed",
    );
    chart.set(&granting(
        json!({"name": "set-memory-limit", "namespaces": ["shop"]}),
    ));
    refuses("", "out of date, since config.packs has changed");
}

#[test]
#[ignore = "needs helm and promtool"]
fn the_alerts_fire_when_they_should() {
    let directory = tempfile::tempdir().unwrap();
    let chart = Chart::new(directory.path());
    let rules = || {
        let flags = "--set alerts.enabled=true,podMonitor.enabled=true -s templates/alerts.yaml";
        let printed = chart.helm(&format!("template celpack {flags}")).exits(0);
        serde_saphyr::from_str::<Value>(&printed.stdout).unwrap()["spec"].to_string()
    };
    // Where nothing is granted, no policy is ever in force.
    chart.set(&json!({"image": {"repository": IMAGE}}));
    assert!(!rules().contains("CelpackPolicyNotEnforced"));

    chart.set(&granting(json!("set-memory-limit")));
    chart.print_access().exits(0);
    let [written, test] = ["rules.yaml", "test.yaml"].map(|name| directory.path().join(name));
    fs::write(written, rules()).unwrap();
    fs::copy(repo("tests/operator/alerts.test.yaml"), &test).unwrap();
    let mut promtool = Command::new("promtool");
    promtool.args(["test", "rules"]).arg(test).run().exits(0);
}

#[test]
#[ignore = "needs helm and kube-apiserver"]
fn a_release_reports_and_acts_only_once_it_is_granted() {
    let plane = ControlPlane::start_with("--feature-gates ImageVolume=true");
    let (site, chart) = (Site::new(&plane, "ops"), Chart::new(&plane.path("")));
    site.kubectl("label namespace ops pod-security.kubernetes.io/enforce=restricted");

    by_default_it_only_reports(&site, &chart);
    let replica = a_grant_brings_its_roles_and_policies(&site, &chart);
    it_says_when_they_are_out_of_date(&site, &chart, replica);
    every_option_meets_the_restricted_level(&site, &chart);
}

fn by_default_it_only_reports(site: &Site, chart: &Chart) {
    chart.set(&json!({"image": {"repository": IMAGE}}));
    chart.install();
    assert_restricted(site);
    let replica = start(site, "first");
    replica.await_metric("celpack_roles_current 1");
    replica.await_metric(r#"celpack_pack_active{pack="workloads"} 1"#);
    replica.await_log(&["synced"]);
    assert!(!replica.log().contains("WARN"));

    let rights = site.kubectl("auth can-i --list --as system:serviceaccount:ops:celpack");
    let verbs = ["create", "update", "patch", "delete", "impersonate", "*"];
    let writes = |line: &&str| {
        let (_, allowed) = line.rsplit_once('[').unwrap();
        verbs.iter().any(|verb| allowed.contains(verb))
    };
    for line in rights.lines().skip(1).filter(writes) {
        let is_its_own = line.contains("[celpack-");
        let is_harmless = line.starts_with("events.") || line.starts_with("selfsubject");
        assert!(is_its_own || is_harmless, "{line}");
    }
    assert!(!rights.contains("\nsecrets "), "{rights}");
}

fn a_grant_brings_its_roles_and_policies(site: &Site, chart: &Chart) -> Replica {
    chart.set(&granting(json!("set-memory-limit")));
    chart.print_access().exits(0);
    chart.install();
    let replica = start(site, "second");
    replica.await_metric("celpack_roles_current 1");
    replica.await_metric("celpack_policy_enforced 1");

    let scale = "--as system:serviceaccount:ops:celpack-actor -n ops patch deployment celpack \
                 --dry-run=server -p {\"spec\":{\"replicas\":0}}";
    let denied = site.plane.kubectl().args(scale.split(' ')).run().exits(1);
    assert!(denied.stderr.contains("celpack grants"), "{denied:?}");

    // This one appears only with a finding.
    let alerts = fs::read_to_string(repo("charts/celpack/files/alerts.yaml")).unwrap();
    let words = alerts.split(|c: char| !c.is_alphanumeric() && c != '_');
    for gauge in words.filter(|it| it.starts_with("celpack_") && *it != "celpack_findings_open") {
        let line = format!("\n{gauge} ");
        eventually(gauge, || replica.fetch("/metrics").find(&line));
    }
    replica
}

/// As when the roles are somebody else's to apply, and the config has gone ahead of them.
fn it_says_when_they_are_out_of_date(site: &Site, chart: &Chart, replica: Replica) {
    let mut values = granting(json!({"name": "set-memory-limit", "namespaces": ["ops"]}));
    values["config"]["packs"][0]["grants"] = json!(["logs"]);
    site.configure(&values["config"]);
    let note = site.await_told("second", "RolesOutOfDate by second");
    assert!(note.contains("celpack may not get pods/log;"), "{note}");
    replica.await_metric("celpack_roles_current 0");
    replica.await_log(&["the roles are out of date", "`celpack rbac`"]);
    site.await_told("second", "PoliciesOutOfDate by second");

    chart.set(&values);
    chart.print_access().exits(0);
    chart.install();
    eventually("the last Event to be good news", || {
        (site.told("second").pop()? == "InOrder by second").then_some(())
    });
    replica.await_metric("celpack_roles_current 1");
    replica.await_metric("celpack_policy_enforced 1");

    site.configure(&json!({"packs": [{"volume": "absent", "name": "acme"}]}));
    assert!(
        site.await_told("second", "PackNotLoaded by second")
            .contains("absent")
    );
    eventually("the probe to name the pack", || {
        let answer = replica.fetch("/readyz");
        (answer.starts_with("HTTP/1.1 503") && answer.contains("absent")).then_some(())
    });
}

fn every_option_meets_the_restricted_level(site: &Site, chart: &Chart) {
    let image = format!("registry.example/acme@sha256:{}", "0".repeat(64));
    fs::write(site.plane.path("access.yaml"), "").unwrap();
    chart.set(&json!({
        "image": {"repository": IMAGE},
        "config": {"packs": [{"image": image, "name": "acme"}]},
        "imageVolumes": ["acme"],
        "files": {"acme.pub": "a key"},
        "pullSecret": "logins",
        "imagePullSecrets": [{"name": "logins"}],
        "replicas": 2,
        "policyReports": false,
        "tolerations": [{"operator": "Exists"}],
        "env": [{"name": "CELPACK_LOG", "value": "debug"}],
    }));
    chart.install();
    let pod = assert_restricted(site);
    assert_eq!(pod["spec"]["volumes"][3]["image"]["reference"], image);
    assert_eq!(site.get("pdb/celpack")["spec"]["maxUnavailable"], 1);
    // The right to act has gone with the grant.
    assert_eq!(site.kubectl("get validatingadmissionpolicies -o name"), "");
    assert!(
        !site
            .kubectl("get serviceaccounts")
            .contains("celpack-actor")
    );
}

/// Gives the Deployment's Pod, as the server admits it.
fn assert_restricted(site: &Site) -> Value {
    let spec = site.get("deployment/celpack")["spec"]["template"]["spec"].take();
    let mut pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec});
    let create = |pod: &Value| {
        let args = "-n ops create --dry-run=server -o json -f -".split(' ');
        site.plane.kubectl().args(args).feed(pod.to_string())
    };
    let admitted = create(&pod).exits(0).json();
    pod["spec"]["securityContext"].take();
    assert!(create(&pod).exits(1).stderr.contains("restricted"));
    admitted
}

/// Runs the Deployment's container as a process, with the release's config and account.
fn start(site: &Site, name: &str) -> Replica {
    let config = site.get("configmap/celpack-config")["data"]["celpack.yaml"].take();
    let mut config: Value = serde_saphyr::from_str(config.as_str().unwrap()).unwrap();
    config["cache"] = json!(site.path("cache"));
    site.configure(&config);

    let deployment = site.get("deployment/celpack");
    let args = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array();
    let args = args.unwrap().iter().map(|it| it.as_str().unwrap());
    let args = Vec::from_iter(args.filter(|it| !it.starts_with("--listen"))).join(" ");
    let args = args.replace("/etc/celpack/celpack.yaml", "CONFIG");
    site.replica_with(name, "celpack", &format!("{args} --pod-uid {name}"))
}
