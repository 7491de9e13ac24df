//! A cluster with `celpack run` installed as an admin would, and replicas that run as processes.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sigstore_crypto::KeyPair;

use crate::support::control_plane::ControlPlane;
use crate::support::{Run, celpack, eventually, free_ports, repo};

/// One supervisor. Its state, its accounts and the objects of its scenario share a namespace.
pub(crate) struct Site<'p> {
    pub(crate) plane: &'p ControlPlane,
    pub(crate) namespace: &'static str,
}

impl<'p> Site<'p> {
    pub(crate) fn new(plane: &'p ControlPlane, namespace: &'static str) -> Self {
        let site = Self { plane, namespace };
        let account = |name| json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": namespace, "name": name}});
        let own = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}});
        site.create([own, account("reader"), account("actor")]);
        site
    }

    pub(crate) fn create(&self, items: impl IntoIterator<Item = Value>) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(items)});
        self.plane.apply(&list.to_string());
    }

    /// Runs kubectl in the namespace, with the words of `args`.
    pub(crate) fn kubectl(&self, args: &str) -> String {
        let args = ["-n", self.namespace].into_iter().chain(args.split(' '));
        self.plane.run(&Vec::from_iter(args))
    }

    pub(crate) fn get(&self, object: &str) -> Value {
        self.plane.get(self.namespace, object)
    }

    /// Signs a copy of one of the tests' packs. Gives its directory, its digest and a `trust` for it.
    pub(crate) fn sign(&self, name: &str) -> (PathBuf, String, Value) {
        let pack = self.path(name);
        fs::create_dir(&pack).unwrap();
        for file in ["pack.yaml", "rules.yaml"] {
            fs::copy(
                repo("tests/operator").join(name).join(file),
                pack.join(file),
            )
            .unwrap();
        }
        celpack().arg("build").arg(&pack).run().exits(0);
        let (key, sum) = (
            KeyPair::generate_ecdsa_p256().unwrap(),
            fs::read(pack.join("pack.sum")).unwrap(),
        );
        let signature = STANDARD.encode(key.sign(&sum).unwrap().as_bytes());
        fs::write(pack.join("pack.sig"), signature).unwrap();
        let trust = json!([{"name": "platform", "key": key.public_key_der().unwrap().to_pem()}]);
        (pack, celpack::files::Digest::of(sum).to_string(), trust)
    }

    /// Replaces the config file, whole, as the kubelet does with a mounted one.
    pub(crate) fn configure(&self, config: &Value) {
        let (mut config, draft) = (config.clone(), self.path("draft"));
        config["apiVersion"] = "celpack.dev/v1".into();
        config["kind"] = "Config".into();
        fs::write(&draft, config.to_string()).unwrap();
        fs::rename(draft, self.path("celpack.json")).unwrap();
    }

    /// `celpack`, with the words of `args`. It sees none of the machine's logins, proxies or clusters.
    pub(crate) fn celpack(&self, kubeconfig: &Path, args: &str) -> Command {
        let config = self.path("celpack.json");
        let args = args.replace("NS", self.namespace);
        let args = args.replace("CONFIG", config.to_str().unwrap());
        let mut command = celpack();
        command.env_clear().env("HOME", self.plane.path(""));
        command.env("KUBECONFIG", kubeconfig).args(args.split(' '));
        command
    }

    pub(crate) fn as_admin(&self, args: &str) -> Command {
        self.celpack(&self.plane.kubeconfig(), args)
    }

    pub(crate) fn install_roles(&self) {
        let rbac =
            "rbac --config CONFIG -n NS --service-account NS:reader --acting-account NS:actor";
        self.plane.apply(&self.as_admin(rbac).run().exits(0).stdout);
    }

    /// Applies the policies, and waits until `--check` finds them in force.
    pub(crate) fn install_policy(&self) {
        let policy = "policy --config CONFIG --catch-all --service-account NS:actor";
        (self.plane).apply(&self.as_admin(policy).run().exits(0).stdout);
        let mut check = self.as_admin(&format!("{policy} --check"));
        eventually("the policies", || (check.run().code == 0).then_some(()));
    }

    pub(crate) fn await_leader(&self, replica: &str) {
        let args =
            "get lease celpack-operator --ignore-not-found -o=jsonpath={.spec.holderIdentity}";
        eventually("the lease", || {
            (self.kubectl(args) == replica).then_some(())
        });
    }

    /// The JSON in one of the supervisor's ConfigMaps.
    pub(crate) fn stored(&self, name: &str) -> Value {
        let map = self.get(&format!("configmap/{name}"));
        serde_json::from_str(map["data"]["state.json"].as_str().unwrap()).unwrap()
    }

    /// The supervisor's Events about one object, oldest first.
    pub(crate) fn events(&self, name: &str) -> Vec<Value> {
        let mut events = self.get("events.events.k8s.io")["items"].take();
        let events = events.as_array_mut().unwrap();
        events.retain(|it| it["reportingController"] == "celpack.dev/supervisor");
        events.retain(|it| it["regarding"]["name"] == name);
        events.sort_by_key(|it| it["eventTime"].to_string());
        events.clone()
    }

    /// The same, each as `REASON by REPLICA`.
    pub(crate) fn told(&self, name: &str) -> Vec<String> {
        self.events(name).iter().map(line).collect()
    }

    /// The Events that tell of changes. The number of refusals depends on the timing.
    pub(crate) fn changes(&self, name: &str) -> Vec<String> {
        let mut told = self.told(name);
        told.retain(|it| it.starts_with("Action") && !it.starts_with("ActionRefused"));
        told
    }

    /// Waits for an Event, and gives its note.
    pub(crate) fn await_told(&self, name: &str, wanted: &str) -> String {
        eventually(&format!("`{wanted}` of {name}"), || {
            let event = self
                .events(name)
                .into_iter()
                .rfind(|it| line(it) == wanted)?;
            event["note"].as_str().map(str::to_owned)
        })
    }

    /// Starts a replica with nothing but the token of the reading account.
    pub(crate) fn replica(&self, name: &str) -> Replica {
        let run = "run --config CONFIG --namespace NS --acting-account NS:actor";
        self.replica_with(name, "reader", run)
    }

    /// Starts a replica with the token of `account`, and the words of `run`.
    pub(crate) fn replica_with(&self, name: &str, account: &str, run: &str) -> Replica {
        // Each has its own copy, so that none reads the file as it is written for another.
        let kubeconfig = self.path(&format!("{name}.kubeconfig"));
        let issued = self.plane.kubeconfig_of(self.namespace, account);
        fs::rename(issued, &kubeconfig).unwrap();
        let address = format!("127.0.0.1:{}", free_ports());
        let mut command = self.celpack(&kubeconfig, &format!("{run} --listen {address}"));
        let mut replica = Replica::spawn(command.env("POD_NAME", name), self.path(name));
        replica.address = address;
        replica
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.plane.path(&format!("{}-{name}", self.namespace))
    }
}

fn line(event: &Value) -> String {
    format!("{} by {}", event["reason"], event["reportingInstance"]).replace('"', "")
}

/// Killed, with no chance to clean up, when it is dropped.
pub(crate) struct Replica {
    process: Child,
    /// Without the extension, `out` or `log`.
    files: PathBuf,
    address: String,
}

impl Replica {
    pub(crate) fn spawn(command: &mut Command, files: PathBuf) -> Self {
        let file = |extension| File::create(files.with_extension(extension)).unwrap();
        let process = command.stdout(file("out")).stderr(file("log")).spawn();
        Self {
            process: process.unwrap(),
            files,
            address: String::new(),
        }
    }

    /// Sends SIGTERM, and waits for the end.
    pub(crate) fn terminate(&mut self) -> ExitStatus {
        let script = format!("kill -TERM {}", self.process.id());
        Command::new("sh").args(["-c", &script]).run().exits(0);
        self.await_exit()
    }

    pub(crate) fn await_exit(&mut self) -> ExitStatus {
        eventually("the replica's end", || self.process.try_wait().unwrap())
    }

    pub(crate) fn output(&self) -> String {
        fs::read_to_string(self.files.with_extension("out")).unwrap()
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.files.with_extension("log")).unwrap_or_default()
    }

    /// Waits for a line of the log that has all of `parts`, and gives it.
    pub(crate) fn await_log(&self, parts: &[&str]) -> String {
        let has_all = |line: &&str| parts.iter().all(|part| line.contains(part));
        eventually(&format!("{parts:?} in the log"), || {
            self.log().lines().find(has_all).map(str::to_owned)
        })
    }

    /// The whole answer to a GET, or nothing while the replica does not listen.
    pub(crate) fn fetch(&self, path: &str) -> String {
        let mut answer = String::new();
        if let Ok(mut stream) = TcpStream::connect(&self.address) {
            write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
            stream.read_to_string(&mut answer).unwrap();
        }
        answer
    }

    /// Waits for one line of the metrics.
    pub(crate) fn await_metric(&self, line: &str) {
        let has_line = || self.fetch("/metrics").lines().any(|it| it == line);
        eventually(line, || has_line().then_some(()));
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        println!("{}:\n{}", self.files.display(), self.log());
    }
}
