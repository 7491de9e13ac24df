//! A control plane, configs, and accounts that hold only what celpack prints for them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use celpack::catalog::Catalog;
use celpack::config::Config;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::control_plane::{ControlPlane, client};
use crate::support::{Outcome, Run, celpack, eventually};

pub(crate) struct World {
    pub(crate) plane: ControlPlane,
    pub(crate) admin: Api,
}

impl World {
    pub(crate) async fn start() -> Self {
        Self::start_with("").await
    }

    /// Starts with extra kube-apiserver flags.
    pub(crate) async fn start_with(flags: &str) -> Self {
        let plane = ControlPlane::start_with(flags);
        plane.apply(include_str!("crds.yaml"));
        plane.run(&[
            "wait",
            "--for=condition=Established",
            "--timeout=2m",
            "crd",
            "--all",
        ]);
        let admin = Api::new(&plane.kubeconfig()).await;
        Self { plane, admin }
    }

    /// Creates a namespace with the service account `actor` and the Deployment `web`.
    pub(crate) fn namespace(&self, name: &str) {
        let items = json!([
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}},
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": name, "name": "actor"}},
            deployment(name, "web"),
        ]);
        self.plane
            .apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    }

    /// Gives the namespace's `actor` its policies and roles, and returns its kubeconfig.
    pub(crate) fn install(&self, namespace: &str, packs: &Packs, policy_flags: &[&str]) -> PathBuf {
        self.apply_policies(&packs.print("policy", namespace, policy_flags));
        self.install_roles(namespace, packs)
    }

    pub(crate) fn install_roles(&self, namespace: &str, packs: &Packs) -> PathBuf {
        let roles = packs.print("rbac", namespace, &[]);
        // The server learns of bindings in order, so all are in force once a last one is.
        let last = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding",
            "metadata": {"name": namespace},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "system:node"},
            "subjects": [{"kind": "User", "name": namespace}],
        });
        self.plane.apply(&format!("{roles}\n---\n{last}"));
        let can_i = ["auth", "can-i", "get", "nodes", "--as", namespace];
        eventually("the roles", || {
            (self.plane.kubectl().args(can_i).run().code == 0).then_some(())
        });
        self.plane.kubeconfig_of(namespace, "actor")
    }

    /// Applies policies, then one that denies a unique request, and waits until that is in force.
    pub(crate) fn apply_policies(&self, policies: &str) {
        let name = format!("last-{}", fastrand::u32(..));
        let last = format!(
            "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\nmetadata: {{name: {name}}}\n\
             spec:\n  validations: [{{expression: 'false'}}]\n  matchConstraints:\n    resourceRules:\n    \
             - {{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [{name}]}}\n\
             ---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicyBinding\n\
             metadata: {{name: {name}}}\nspec: {{policyName: {name}, validationActions: [Deny]}}\n"
        );
        self.plane.apply(&format!("{policies}\n---\n{last}"));
        let create = ["create", "configmap", &name, "--dry-run=server"];
        eventually("the policies", || {
            self.plane
                .kubectl()
                .args(create)
                .run()
                .stderr
                .contains("denied")
                .then_some(())
        });
    }

    pub(crate) fn web(&self, namespace: &str) -> Value {
        self.plane.get(namespace, "deployment/web")
    }

    /// Merges into the Deployment `web`, as the administrator.
    pub(crate) fn edit_web(&self, namespace: &str, patch: Value) {
        self.plane.run(&[
            "-n",
            namespace,
            "patch",
            "deployment/web",
            "-p",
            &patch.to_string(),
        ]);
    }
}

pub(crate) fn deployment(namespace: &str, name: &str) -> Value {
    let container =
        |name| json!({"name": name, "image": name, "resources": {"limits": {"memory": "256Mi"}}});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": {"app": name}},
            "template": {
                "metadata": {"labels": {"app": name}},
                "spec": {"containers": [container("proxy"), container("app")]},
            },
        },
    })
}

/// The memory limit of `app` in a Deployment.
pub(crate) fn memory(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]["containers"][1]["resources"]["limits"]["memory"]
}

/// A config file, and the pack that it names.
pub(crate) struct Packs(TempDir);

impl Packs {
    /// Grants `actions` of a built-in pack. `more` holds further keys of the config.
    pub(crate) fn builtin(pack: &str, actions: Value, more: Value) -> Self {
        let packs = Self(TempDir::new().unwrap());
        packs.write_config(json!({"builtin": pack, "actions": actions}), more);
        packs
    }

    /// Signs `documents` as the pack `probe`, and grants its `actions`.
    pub(crate) fn signed(documents: &str, actions: Value) -> Self {
        let packs = Self(TempDir::new().unwrap());
        let pack = packs.0.path().join("probe");
        let manifest = "{apiVersion: celpack.dev/v1, kind: Pack, name: probe, version: 1.0.0, description: A test.}";
        std::fs::create_dir(&pack).unwrap();
        std::fs::write(pack.join("pack.yaml"), manifest).unwrap();
        std::fs::write(pack.join("actions.yaml"), documents).unwrap();
        let sign = "sha256sum actions.yaml pack.yaml >pack.sum
            openssl ecparam -name prime256v1 -genkey -noout -out ../key
            openssl ec -in ../key -pubout -out ../key.pub
            openssl dgst -sha256 -sign ../key pack.sum | openssl base64 -A >pack.sig
            sha256sum pack.sum | cut -c-64";
        let digest = Command::new("bash")
            .args(["-ec", sign])
            .current_dir(&pack)
            .run()
            .exits(0)
            .stdout;
        packs.write_config(
            json!({"volume": pack, "contentDigest": format!("sha256:{}", digest.trim()), "actions": actions}),
            json!({"trust": [{"name": "test", "key": "key.pub"}]}),
        );
        packs
    }

    pub(crate) fn config(&self) -> PathBuf {
        self.0.path().join("celpack.yaml")
    }

    pub(crate) async fn catalog(&self) -> Catalog {
        Config::from_path(self.config())
            .unwrap()
            .load()
            .await
            .unwrap()
    }

    pub(crate) fn command(&self, name: &str) -> Command {
        let mut command = celpack();
        command.arg(name).arg("--config").arg(self.config());
        command
    }

    /// What `policy` or `rbac` prints for the namespace's `actor`.
    pub(crate) fn print(&self, command: &str, namespace: &str, flags: &[&str]) -> String {
        let account = format!("--service-account={namespace}:actor");
        self.command(command)
            .arg(account)
            .args(flags)
            .run()
            .exits(0)
            .stdout
    }

    /// Runs `celpack apply` with the words of `args`.
    pub(crate) fn apply(&self, kubeconfig: &Path, args: &str, params: Value) -> Outcome {
        let mut command = self.command("apply");
        command.env("KUBECONFIG", kubeconfig).args(args.split(' '));
        let outcome = command.arg(format!("--params={params}")).run();
        // Whether or not it got as far as a plan, a record has these.
        if outcome.code <= 1 {
            let record = outcome.json();
            assert!(
                record["time"].is_string() && record["action"].is_string(),
                "{record}"
            );
            assert!(
                record["outcome"].is_string() && record["params"] == params,
                "{record}"
            );
        }
        outcome
    }

    fn write_config(&self, pack: Value, mut config: Value) {
        config["apiVersion"] = "celpack.dev/v1".into();
        config["kind"] = "Config".into();
        config["packs"] = json!([pack]);
        std::fs::write(self.config(), config.to_string()).unwrap();
    }
}

/// Asserts that a command exited with a refusal for `reason`, and returns the refusal.
#[track_caller]
pub(crate) fn refused(outcome: Outcome, reason: &str) -> Value {
    let refusal = outcome.exits(1).json()["refused"].take();
    assert_eq!(refusal["reason"], reason, "{refusal}");
    refusal
}

/// Raw requests, which go around the library.
pub(crate) struct Api(pub(crate) kube::Client);

impl Api {
    pub(crate) async fn new(kubeconfig: &Path) -> Self {
        Self(client(kubeconfig).await)
    }

    pub(crate) async fn get(&self, url: &str) -> Value {
        self.0
            .request(http::Request::get(url).body(Vec::new()).unwrap())
            .await
            .unwrap()
    }

    /// Sends a JSON Patch. An error starts with the status code.
    pub(crate) async fn patch(&self, url: &str, patch: &Value) -> Result<Value, String> {
        let request =
            http::Request::patch(url).header("content-type", "application/json-patch+json");
        match self
            .0
            .request(request.body(patch.to_string().into_bytes()).unwrap())
            .await
        {
            Err(kube::Error::Api(status)) => Err(format!("{} {}", status.code, status.message)),
            reply => Ok(reply.unwrap()),
        }
    }
}

/// The system's time, which a test can skip forward.
#[derive(Clone, Default)]
pub(crate) struct Clock(Arc<Mutex<Duration>>);

impl Clock {
    pub(crate) fn skip_minutes(&self, minutes: u64) {
        *self.0.lock().unwrap() += Duration::from_secs(minutes * 60);
    }

    pub(crate) fn reader(&self) -> impl Fn() -> SystemTime + Send + Sync + 'static {
        let ahead = self.0.clone();
        move || SystemTime::now() + *ahead.lock().unwrap()
    }
}
