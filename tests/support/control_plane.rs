//! A real etcd and kube-apiserver on loopback, stopped when dropped.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Run, free_ports, repo};

pub(crate) struct ControlPlane {
    dir: TempDir,
    flags: String,
    has_node: bool,
}

impl ControlPlane {
    pub(crate) fn start() -> Self {
        Self::start_with("")
    }

    /// Starts with extra kube-apiserver flags.
    pub(crate) fn start_with(flags: &str) -> Self {
        Self::launch(flags, false)
    }

    /// Starts with the controllers, the scheduler, and the flags that a kubelet needs.
    pub(crate) fn start_for_node() -> Self {
        let plane = Self::launch("", true);
        plane.start_controller_manager();
        plane.start_scheduler();
        plane
    }

    fn launch(flags: &str, has_node: bool) -> Self {
        let plane = Self {
            dir: TempDir::new().unwrap(),
            flags: flags.to_owned(),
            has_node,
        };
        let port = free_ports().to_string();
        plane.script("up").arg(port).run().exits(0);
        plane
    }

    pub(crate) fn start_controller_manager(&self) {
        self.script("kcm").run().exits(0);
    }

    pub(crate) fn start_scheduler(&self) {
        self.script("scheduler").run().exits(0);
    }

    pub(crate) fn restart_api_server(&self) {
        self.script("restart").run().exits(0);
    }

    /// Sends a signal such as `STOP` to the API server that this has started.
    pub(crate) fn signal_api_server(&self, signal: &str) {
        let pid = std::fs::read_to_string(self.path("apiserver.pid")).unwrap();
        Command::new("kill")
            .args(["-s", signal, pid.trim()])
            .run()
            .exits(0);
    }

    pub(crate) fn back_up_etcd(&self) {
        self.script("backup").run().exits(0);
    }

    pub(crate) fn restore_etcd(&self) {
        self.script("restore").run().exits(0);
    }

    /// The administrator's kubeconfig.
    pub(crate) fn kubeconfig(&self) -> PathBuf {
        self.path("admin.kubeconfig")
    }

    /// A kubeconfig with the token of an existing service account.
    pub(crate) fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        let token = self.run(&["-n", namespace, "create", "token", account]);
        let admin_token = std::fs::read_to_string(self.path("admin.token")).unwrap();
        let admin = std::fs::read_to_string(self.kubeconfig()).unwrap();
        let path = self.path(&format!("{namespace}-{account}.kubeconfig"));
        std::fs::write(&path, admin.replace(admin_token.trim(), token.trim())).unwrap();
        path
    }

    /// kubectl, as the administrator.
    pub(crate) fn kubectl(&self) -> Command {
        let mut command = Command::new("kubectl");
        command.env("KUBECONFIG", self.kubeconfig());
        command.env("KUBECACHEDIR", self.path("cache"));
        command
    }

    /// Runs kubectl, which must succeed, and returns what it printed.
    #[track_caller]
    pub(crate) fn run(&self, args: &[&str]) -> String {
        self.kubectl().args(args).run().exits(0).stdout
    }

    /// Applies YAML or JSON manifests.
    #[track_caller]
    pub(crate) fn apply(&self, manifests: &str) {
        let args = ["apply", "--server-side", "--force-conflicts", "-f", "-"];
        self.kubectl().args(args).feed(manifests).exits(0);
    }

    #[track_caller]
    pub(crate) fn get(&self, namespace: &str, object: &str) -> Value {
        serde_json::from_str(&self.run(&["-n", namespace, "get", object, "-o", "json"])).unwrap()
    }

    /// Merges into the status of `object`, such as `pod/web-1`, as its controller would.
    #[track_caller]
    pub(crate) fn set_status(&self, namespace: &str, object: &str, status: Value) {
        let patch = format!("--patch={}", json!({ "status": status }));
        let how = ["--subresource=status", "--type=merge", &patch];
        self.run(&[&["-n", namespace, "patch", object], &how[..]].concat());
    }

    /// A file in the control plane's scratch directory.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn script(&self, verb: &str) -> Command {
        let mut command = Command::new("bash");
        command.arg(repo("tests/support/cluster.sh")).arg(verb);
        command.arg(self.dir.path());
        command.env("APISERVER_FLAGS", &self.flags);
        command.env("NODE", if self.has_node { "1" } else { "0" });
        command
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        self.script("down").run();
    }
}

/// A kube client for the given kubeconfig.
pub(crate) async fn client(kubeconfig: &std::path::Path) -> kube::Client {
    let file = kube::config::Kubeconfig::read_from(kubeconfig).unwrap();
    let config = kube::Config::from_custom_kubeconfig(file, &Default::default()).await;
    config.unwrap().try_into().unwrap()
}
