//! A cluster whose one node is a virtual machine.
//!
//! The kubelet pulls every image from the cluster's registry, whatever host it names, so `x:1` is
//! that registry's `library/x:1`. `busybox` is there from the start. A pod reaches the API server
//! and [`REGISTRY_IN_POD`]. There is no DNS and no other Service, and the host cannot dial a pod,
//! but `kubectl logs` and `exec` work.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::control_plane::ControlPlane;
use crate::support::registry::Registry;
use crate::support::{Run, celpack, eventually, free_ports, repo};

/// The registry's address as a pod sees it. It speaks plain HTTP.
pub(crate) const REGISTRY_IN_POD: &str = "10.0.1.1:5000";

/// Only a failed test waits this long, and an emulated guest on a busy machine is very slow.
const PATIENCE: Duration = Duration::from_secs(900);

/// Shut down when it is dropped. If the test has failed, it first prints the cluster's state.
pub(crate) struct Node {
    qemu: Mutex<Child>,
    pub(crate) registry: Registry,
    pub(crate) plane: ControlPlane,
    booted: Instant,
}

impl Node {
    /// Returns once a pod can be created and scheduled.
    pub(crate) fn boot() -> Self {
        let booted = Instant::now();
        let plane = ControlPlane::start_for_node();
        let registry = Registry::start_on_disk(&plane.path(""));
        let (_, registry_port) = registry.host().split_once(':').unwrap();
        let mut command = Command::new(repo("tests/node/node.sh"));
        command.arg("boot").arg(plane.path(""));
        command.args([registry_port, &free_ports().to_string()]);
        command.stderr(File::create(plane.path("qemu.log")).unwrap());
        let node = Self {
            qemu: Mutex::new(command.spawn().unwrap()),
            registry,
            plane,
            booted,
        };
        eventually("QEMU, which `.ci/node` installs", || {
            node.path("console.log").exists().then_some(())
        });
        node.push_busybox();
        node.until("a ready node", || {
            node.find("default", "serviceaccount/default")?;
            let object = node.find("default", "node/localhost")?;
            (is_ready(&object) && object["spec"]["taints"].is_null()).then_some(())
        });
        node
    }

    /// Runs kubectl with the words of `args`, and returns what it printed. It must succeed.
    #[track_caller]
    pub(crate) fn kubectl(&self, args: &str) -> String {
        self.plane.run(&Vec::from_iter(args.split(' ')))
    }

    /// An object such as `pod/web`, if it exists, or a list such as `pods`.
    pub(crate) fn find(&self, namespace: &str, object: &str) -> Option<Value> {
        let args = ["-n", namespace, "get", object, "-o", "json"];
        serde_json::from_str(&self.plane.kubectl().args(args).run().stdout).ok()
    }

    /// `celpack` on the host, as the cluster's administrator.
    pub(crate) fn celpack(&self, args: &str) -> Command {
        let mut command = celpack();
        command.env_clear().env("HOME", self.path(""));
        command.env("KUBECONFIG", self.plane.kubeconfig());
        command.current_dir(self.path("")).args(args.split(' '));
        command
    }

    /// Sends a signal to the machine: `STOP` is its death, and `CONT` brings it back.
    pub(crate) fn signal(&self, signal: &str) {
        let id = self.qemu.lock().unwrap().id();
        self.tool(&format!("kill -s {signal} {id}"));
    }

    /// A file in the cluster's scratch directory.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.plane.path(name)
    }

    /// Polls until `probe` gives a value.
    #[track_caller]
    pub(crate) fn until<T>(&self, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
        println!("{:4}s waiting for {what}", self.booted.elapsed().as_secs());
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(value) = probe() {
                return value;
            }
            let exit = self.qemu.lock().unwrap().try_wait().unwrap();
            assert_eq!(exit, None, "the machine has stopped");
            assert!(Instant::now() < deadline, "gave up waiting for {what}");
            // Most probes start kubectl, which would take the processor from the guest.
            std::thread::sleep(Duration::from_secs(2));
        }
    }

    fn print_state(&self) {
        let kubectl = |args: &str| {
            let mut command = self.plane.kubectl();
            command.arg("--request-timeout=20s").args(args.split(' '));
            command.run().stdout
        };
        println!("{}", kubectl("get nodes,pods -A -o wide"));
        let events = kubectl("get events -A --sort-by .lastTimestamp");
        print_tail("events", &events);
        let names =
            r#"{range.items[*]}--namespace={.metadata.namespace},{.metadata.name}{"\n"}{end}"#;
        for pod in kubectl(&format!("get pods -A -o jsonpath={names}")).lines() {
            let args = format!("logs --all-containers {}", pod.replace(',', " "));
            print_tail(pod, &kubectl(&args));
        }
        for name in ["qemu.log", "console.log"] {
            let log = fs::read(self.path(name)).unwrap_or_default();
            print_tail(name, &String::from_utf8_lossy(&log));
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.print_state();
        }
        let qemu = self.qemu.get_mut().unwrap();
        let _ = qemu.kill();
        let _ = qemu.wait();
    }
}

/// Whether a Pod or a Node is ready.
pub(crate) fn is_ready(object: &Value) -> bool {
    let conditions = object["status"]["conditions"].as_array();
    let mut conditions = conditions.into_iter().flatten();
    conditions.any(|it| it["type"] == "Ready" && it["status"] == "True")
}

fn print_tail(title: &str, text: &str) {
    let lines = Vec::from_iter(text.lines());
    let tail = &lines[lines.len().saturating_sub(60)..];
    println!("== {title}\n{}", tail.join("\n"));
}
