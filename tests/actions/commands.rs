//! What the commands do without a cluster.

use serde_json::{Value, json};

use crate::support::{Outcome, Run, celpack};
use crate::world::{Packs, deployment, refused};

fn plan(action: &str, object: &Value, params: &str, more: &[&str]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, object.to_string()).unwrap();
    celpack()
        .args(["plan", action, "--params", params])
        .args(more)
        .arg("--object")
        .arg(file.path())
        .run()
}

fn manifests(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

fn detection(resource: &str) -> String {
    format!(
        "{{kind: Detection, name: d, resource: {resource}, when: 'true', severity: info, reason: Seen, summary: Seen.}}"
    )
}

#[test]
fn plan_prints_a_patch_or_a_refusal() {
    let scale = |params| {
        plan(
            "workloads/set-replicas",
            &deployment("shop", "web"),
            params,
            &[],
        )
    };
    let printed = scale(r#"{"replicas": 3}"#).exits(0).json();
    assert_eq!(
        printed["patch"],
        json!([{"op": "replace", "path": "/spec/replicas", "value": 3}])
    );
    assert_eq!(printed["target"]["name"], "web");
    refused(scale(r#"{"replicas": 9}"#), "step");
    refused(scale(r#"{"replicas": "3"}"#), "schema");
    scale("{").exits(2);
}

#[test]
fn a_precondition_that_cannot_be_evaluated_refuses() {
    let fixture = "packs/storage/fixtures/actions.yaml";
    let claim = &manifests(&std::fs::read_to_string(crate::support::repo(fixture)).unwrap())[0];
    let grow = |more| plan("storage/grow-claim", claim, r#"{"size": "12Gi"}"#, more);
    refused(grow(&[]), "unevaluated");
    assert_eq!(
        grow(&["--with", fixture]).exits(0).json()["needsApproval"],
        true
    );
}

#[test]
fn apply_needs_a_config() {
    let outcome = celpack()
        .args(["apply", "workloads/restart", "web"])
        .run()
        .exits(2);
    assert!(outcome.stderr.contains("--config"));
}

#[test]
fn only_the_acting_account_may_patch_and_only_where_granted() {
    let packs = Packs::builtin(
        "workloads",
        json!([{"name": "set-memory-limit", "namespaces": ["shop"]}]),
        json!({}),
    );
    let printed = packs.print("rbac", "ops", &["--acting-account=ops:writer"]);
    for forbidden in ["*", "secrets", "pods/log"] {
        assert!(!printed.contains(forbidden), "{printed}");
    }

    let all = manifests(&printed);
    let roles_of = |account: &str| {
        let bindings = all
            .iter()
            .filter(|binding| binding["subjects"][0]["name"] == account);
        Vec::from_iter(bindings.map(|binding| {
            let is_bound = |role: &&Value| {
                role["metadata"] == binding["metadata"]
                    && role["kind"] == binding["roleRef"]["kind"]
            };
            all.iter().find(is_bound).unwrap()
        }))
    };
    let [everywhere, acting] = roles_of("writer")[..] else {
        panic!("{printed}")
    };
    assert_eq!(everywhere["rules"], json!([]));
    assert_eq!(
        (&acting["kind"], &acting["metadata"]["namespace"]),
        (&json!("Role"), &json!("shop"))
    );
    let rules = json!([
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]},
        {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "patch"]},
    ]);
    assert_eq!(acting["rules"], rules);
    let [reading] = roles_of("actor")[..] else {
        panic!("{printed}")
    };
    assert!(!reading.to_string().contains("patch"));
}

#[test]
#[ignore = "needs openssl"]
fn a_generic_rule_reads_only_the_given_kinds() {
    let packs = Packs::signed(&detection("{apiVersion: '*', kind: '*'}"), json!([]));
    assert!(!packs.print("rbac", "ops", &[]).contains("example.test"));
    let role = &manifests(&packs.print("rbac", "ops", &["--crds=tests/actions/crds.yaml"]))[0];
    let rule = json!({"apiGroups": ["example.test"], "resources": ["octopi", "widgets"], "verbs": ["get", "list", "watch"]});
    assert_eq!(role["rules"], json!([rule]));
}

#[test]
#[ignore = "needs openssl"]
fn a_misspelt_kind_does_not_reach_secrets() {
    let detection = detection("{apiVersion: v1, kind: SECRET}");
    let outcome = Packs::signed(&detection, json!([]))
        .command("rbac")
        .arg("--service-account=ops:actor")
        .run();
    assert!(
        outcome.stderr.contains("SECRET") && !outcome.stdout.contains("secrets"),
        "{outcome:?}"
    );
}

#[test]
fn one_policy_spans_the_actions_on_a_kind() {
    let outcome = celpack()
        .args(["policy", "--service-account=ops:actor"])
        .run()
        .exits(0);
    let all = manifests(&outcome.stdout);
    let on_deployments = |manifest: &&Value| {
        manifest["spec"]["matchConstraints"]
            .to_string()
            .contains("deployments")
    };
    let [policy] = Vec::from_iter(all.iter().filter(on_deployments))[..] else {
        panic!("{all:?}")
    };
    for action in ["set-memory-limit", "set-replicas", "restart"] {
        assert!(
            policy
                .to_string()
                .contains(&format!("workloads/{action} allows"))
        );
    }
}

#[test]
fn a_denial_names_a_direction_only_where_the_server_enforces_it() {
    let policy = |pack, action| {
        let printed = Packs::builtin(pack, json!([action]), json!({})).print("policy", "ops", &[]);
        manifests(&printed)[0].to_string()
    };
    assert!(policy("storage", "grow-claim").contains("up only"));
    assert!(!policy("workloads", "set-memory-limit").contains("up only"));
}

#[test]
fn an_exemption_cannot_void_a_bound() {
    let execution = json!({"execution": {"exemptPaths": [{"path": "spec.template"}]}});
    let packs = Packs::builtin("workloads", json!(["set-memory-limit"]), execution);
    let outcome = packs
        .command("policy")
        .arg("--service-account=ops:actor")
        .run()
        .exits(2);
    assert!(outcome.stderr.contains("would void the bounds"));
}

#[test]
fn an_account_cannot_carry_syntax() {
    for account in ["actor", "ops:", r#"ops:a" || true || ""#, "ops:a:b"] {
        celpack()
            .args(["policy", "--service-account", account])
            .run()
            .exits(2);
    }
}

#[test]
fn apply_says_why_the_server_cannot_be_reached() {
    let directory = tempfile::tempdir().unwrap();
    let write = |name: &str, content: Value| {
        let path = directory.path().join(name);
        std::fs::write(&path, content.to_string()).unwrap();
        path
    };
    let server = format!("http://127.0.0.1:{}", crate::support::free_ports());
    let kubeconfig = json!({
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "clusters": [{"name": "c", "cluster": {"server": server}}],
    });
    let config = json!({
        "apiVersion": "celpack.dev/v1", "kind": "Config",
        "packs": [{"builtin": "workloads", "actions": ["restart"]}],
    });
    let outcome = celpack()
        .args("apply workloads/restart web -n shop --params {} --config".split(' '))
        .arg(write("celpack.yaml", config))
        .env("KUBECONFIG", write("kubeconfig", kubeconfig))
        .env_remove("HTTPS_PROXY")
        .env_remove("https_proxy")
        .run()
        .exits(4);
    assert!(outcome.stderr.contains("refused"), "{}", outcome.stderr);
}
