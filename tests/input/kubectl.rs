//! Everything that the real kubectl prints gives the same findings.

use serde_json::json;

use crate::support::Run;
use crate::support::control_plane::ControlPlane;
use crate::{FAILED_POD, Probe, found};

#[test]
#[ignore = "needs etcd, kube-apiserver and kubectl"]
fn every_output_of_kubectl_is_read_alike() {
    // Each makes kubectl choose another way to write a string.
    let long = "word ".repeat(30);
    let messages = [
        "yes".to_owned(),
        "0777".to_owned(),
        "one\n  two\n\n---\n".to_owned(),
        format!("{long}end"),
        format!("it's: {long}#"),
        format!("\t\"é😀\" {long} \u{a0}"),
    ];
    let names = ["a", "b", "c", "d", "e", "f"];
    let plane = ControlPlane::start();
    plane.run(&["create", "serviceaccount", "default"]);
    for (name, message) in names.iter().zip(&messages) {
        plane.run(&["run", name, "--image=app"]);
        let status = json!({"phase": "Failed", "message": message});
        plane.set_status("default", &format!("pod/{name}"), status);
    }
    let expected: Vec<_> = names
        .into_iter()
        .zip(messages.iter().map(String::as_str))
        .collect();

    let probe = Probe::new(FAILED_POD);
    let check = |how: &str, report: serde_json::Value| {
        assert_eq!(report["errors"], json!([]), "{how}");
        assert_eq!(found(&report), expected, "{how}");
    };
    for command in [
        "get pods,services -o json",
        "get pods,services -o yaml",
        "get pods -o yaml --show-managed-fields",
        "get pods -o kyaml",
        "get --raw /api/v1/pods",
        "cluster-info dump",
        "cluster-info dump -o yaml",
    ] {
        let args: Vec<&str> = command.split(' ').collect();
        let printed = plane
            .kubectl()
            .env("KUBECTL_KYAML", "true")
            .args(args)
            .run()
            .exits(0);
        check(
            command,
            probe.scan().arg("-").feed(printed.stdout).exits(1).json(),
        );
    }
    for format in ["json", "yaml"] {
        let directory = plane.path(format);
        let flag = format!("--output-directory={}", directory.display());
        plane.run(&["cluster-info", "dump", "-o", format, &flag]);
        check(&flag, probe.scan().arg(directory).run().exits(1).json());
    }
}
