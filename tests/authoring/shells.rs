//! Completions, and running as a kubectl plugin.

use std::process::Command;

use crate::support::{Run, celpack};
use crate::{detection, pack, path_with};

#[test]
fn every_shell_gets_a_script() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = celpack().args(["completions", shell]).run().exits(0).stdout;
        assert!(script.contains("crds"), "{shell}");
    }
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_a_flag() {
    let script = celpack()
        .args(["completions", "bash"])
        .run()
        .exits(0)
        .stdout;
    let ask =
        "COMP_WORDS=(celpack lint --cr); COMP_CWORD=2; _celpack celpack --cr lint; echo $COMPREPLY";
    assert_eq!(
        Command::new("bash").feed(script + ask).exits(0).stdout,
        "--crds\n"
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs kubectl"]
fn kubectl_runs_it_through_a_link() {
    let bin = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(celpack().get_program(), bin.path().join("kubectl-celpack"))
        .unwrap();
    let dir = pack(&[&detection("a", "v1 Pod", "when: has(object.statuss)")]);

    let mut kubectl = Command::new("kubectl");
    kubectl
        .env("PATH", path_with(bin.path()))
        .args(["celpack", "lint"])
        .arg(dir.path());
    assert!(
        kubectl
            .run()
            .exits(1)
            .stdout
            .contains("did you mean `status`?")
    );
}
