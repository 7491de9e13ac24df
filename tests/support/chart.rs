//! The Helm chart, as an admin uses it for a release in the namespace `ops`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::{Outcome, Run, celpack, repo};

pub(crate) struct Chart {
    /// Holds the values, and for a cluster its `admin.kubeconfig`.
    directory: PathBuf,
}

impl Chart {
    pub(crate) fn new(directory: &Path) -> Self {
        let directory = directory.to_owned();
        fs::write(directory.join("access.yaml"), "").unwrap();
        Self { directory }
    }

    /// Replaces `values.yaml`, and leaves `access.yaml` as it is.
    pub(crate) fn set(&self, values: &Value) {
        fs::write(self.directory.join("values.yaml"), format!("{values:#}")).unwrap();
    }

    /// Replaces `access.yaml` with what `celpack rbac` prints.
    pub(crate) fn print_access(&self) -> Outcome {
        let mut command = celpack();
        command.env_clear().env("HOME", &self.directory);
        command.args("rbac --values values.yaml --namespace ops".split(' '));
        let outcome = command.current_dir(&self.directory).run();
        fs::write(self.directory.join("access.yaml"), &outcome.stdout).unwrap();
        outcome
    }

    /// Runs Helm with the words of `args`, the chart and both files.
    pub(crate) fn helm(&self, args: &str) -> Outcome {
        let mut command = Command::new("helm");
        command.env("HOME", &self.directory);
        command.env("KUBECONFIG", self.directory.join("admin.kubeconfig"));
        command.args(args.split(' ')).arg(repo("charts/celpack"));
        command.args("-n ops -f values.yaml -f access.yaml".split(' '));
        command.current_dir(&self.directory).run()
    }

    /// Installs or upgrades, and does not wait.
    #[track_caller]
    pub(crate) fn install(&self) {
        self.helm("upgrade --install --create-namespace celpack")
            .exits(0);
    }
}
