//! A cluster with the operator's manifests applied, and replicas that run as processes.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sigstore_crypto::KeyPair;

use crate::support::control_plane::ControlPlane;
use crate::support::registry::Registry;
use crate::support::{Run, celpack, eventually, repo};

pub(crate) struct Site {
    pub(crate) plane: ControlPlane,
    registry: Registry,
}

impl Site {
    pub(crate) fn start() -> Self {
        let (plane, registry) = (ControlPlane::start(), Registry::start());
        plane.start_controller_manager();
        let manifests = repo("examples/operator/manifests");
        plane.run(&["apply", "-f", manifests.to_str().unwrap()]);
        plane.run(&["wait", "--for=condition=Established", "crd", "--all"]);
        Self { plane, registry }
    }

    /// Signs and pushes the test's pack, and gives a spec that trusts it and grants its action.
    pub(crate) fn publish(&self) -> Value {
        let pack = self.plane.path("pack");
        fs::create_dir(&pack).unwrap();
        for file in ["pack.yaml", "rules.yaml"] {
            fs::copy(repo("tests/operator/pack").join(file), pack.join(file)).unwrap();
        }
        celpack().arg("build").arg(&pack).run().exits(0);
        let key = KeyPair::generate_ecdsa_p256().unwrap();
        let signature = key.sign(&fs::read(pack.join("pack.sum")).unwrap()).unwrap();
        fs::write(pack.join("pack.sig"), STANDARD.encode(signature.as_bytes())).unwrap();

        let host = self.registry.host();
        let mut push = self.isolate(celpack());
        push.args(["push", "--plain-http"]).arg(&pack);
        let pushed = push.arg(format!("{host}/memory:1.0.0")).run().exits(0);
        json!({
            "trust": [{"name": "platform", "key": key.public_key_der().unwrap().to_pem()}],
            "packs": [{"image": pushed.stdout.lines().last(), "actions": ["set-memory-limit"]}],
            "registries": [{"host": host, "plainHttp": true}],
        })
    }

    /// Applies what `celpack rbac` or `celpack policy` prints for a spec.
    pub(crate) fn install(&self, command: &str, spec: &Value) {
        let (mut config, path) = (spec.clone(), self.plane.path("celpack.json"));
        config["apiVersion"] = "celpack.dev/v1".into();
        config["kind"] = "Config".into();
        fs::write(&path, config.to_string()).unwrap();
        let mut print = self.isolate(celpack());
        print.args(command.split(' ')).arg("--config").arg(path);
        self.plane.apply(&print.run().exits(0).stdout);
    }

    /// Replaces the spec, and gives the status that answers it.
    pub(crate) fn edit(&self, spec: &Value) -> Value {
        let patch = json!([{"op": "replace", "path": "/spec", "value": spec}]);
        let patch = format!("--patch={patch}");
        let target = ["-n", "celpack", "patch", "packset/default", "--type=json"];
        self.plane.run(&[&target[..], &[&patch]].concat());
        self.status()
    }

    pub(crate) fn status(&self) -> Value {
        eventually("the status", || {
            let mut set = self.plane.get("celpack", "packset/default");
            let is_fresh = set["status"]["observedGeneration"] == set["metadata"]["generation"];
            is_fresh.then(|| set["status"].take())
        })
    }

    pub(crate) fn await_leader(&self, replica: &str) {
        eventually("the lease", || {
            let lease = self.plane.get("celpack", "lease/celpack-operator");
            (lease["spec"]["holderIdentity"] == replica).then_some(())
        });
    }

    /// What the operator has stored in one of its ConfigMaps.
    pub(crate) fn stored(&self, name: &str) -> Value {
        let map = self.plane.get("celpack", &format!("configmap/{name}"));
        serde_json::from_str(map["data"]["state.json"].as_str().unwrap_or("null")).unwrap()
    }

    /// The operator's Events about one object, oldest first, each as `REASON by REPLICA`.
    pub(crate) fn told(&self, name: &str) -> Vec<String> {
        let list = self.plane.get("default", "events.events.k8s.io");
        let mut events = list["items"].as_array().unwrap().clone();
        events.retain(|it| it["reportingController"] == "example.celpack.dev/operator");
        events.retain(|it| it["regarding"]["name"] == name);
        events.sort_by_key(|it| it["eventTime"].to_string());
        let line = |it: &Value| format!("{} by {}", it["reason"], it["reportingInstance"]);
        events.iter().map(|it| line(it).replace('"', "")).collect()
    }

    pub(crate) fn await_told(&self, name: &str, line: &str) {
        eventually(&format!("`{line}` of {name}"), || {
            self.told(name).iter().any(|it| it == line).then_some(())
        });
    }

    /// Starts a replica with nothing but the token of the manifests' service account.
    pub(crate) fn replica(&self, name: &str) -> Replica {
        let tests = std::env::current_exe().unwrap();
        let binary = PathBuf::from(celpack().get_program());
        let places = [
            binary.with_file_name("examples/operator"),
            tests.with_file_name("../examples/operator"),
        ];
        let program = places.iter().find(|path| path.exists());
        let program = program.expect("run `cargo build --all-features --example operator` first");

        // Each has its own copy, so that none reads the file as it is written for another.
        let kubeconfig = self.plane.path(&format!("{name}.kubeconfig"));
        let issued = self.plane.kubeconfig_of("celpack", "celpack-operator");
        fs::rename(issued, &kubeconfig).unwrap();
        let log = self.plane.path(&format!("{name}.log"));
        let output = File::create(&log).unwrap();
        let mut command = self.isolate(Command::new(program));
        command.env("KUBECONFIG", kubeconfig);
        command.envs([("POD_NAMESPACE", "celpack"), ("POD_NAME", name)]);
        command.stdout(output.try_clone().unwrap()).stderr(output);
        let process = command.spawn().unwrap();
        Replica { process, log }
    }

    /// A program that sees none of the machine's logins, proxies or clusters.
    fn isolate(&self, mut command: Command) -> Command {
        command.env_clear().env("HOME", self.plane.path(""));
        command
    }
}

/// Killed, with no chance to clean up, when it is dropped.
pub(crate) struct Replica {
    process: Child,
    log: PathBuf,
}

impl Replica {
    pub(crate) fn terminate(&self) {
        let script = format!("kill -TERM {}", self.process.id());
        Command::new("sh").args(["-c", &script]).run().exits(0);
    }

    pub(crate) fn await_exit(&mut self) -> ExitStatus {
        eventually("the replica's end", || self.process.try_wait().unwrap())
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        println!("{}:\n{}", self.log.display(), self.log());
    }
}
