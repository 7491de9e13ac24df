//! Logs, through a real API server and a stand-in for the kubelet.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use serde_json::json;

use crate::harness::{Daemon, Pack, assert_no_errors, assert_one_error, detection, entries, found};
use crate::live::account;
use crate::support::control_plane::ControlPlane;
use crate::support::{Run, eventually, free_ports};

/// What the kubelet answers for the previous run of each Pod's container.
const REPLIES: [(&str, &str); 2] = [
    (
        "crashed",
        "HTTP/1.0 200 OK\r\n\r\nrootPassword: 'hunter2'\nrbac.authorization.k8s.io/v1\n",
    ),
    (
        "first-run",
        "HTTP/1.0 400 Bad Request\r\n\r\nprevious terminated container \"app\" not found",
    ),
];

pub(crate) fn are_read_redacted_and_need_their_role(plane: &ControlPlane) {
    let _kubelet = kubelet(plane);
    plane.run(&["create", "namespace", "logs"]);
    for (name, node) in [("crashed", "n1"), ("first-run", "n1"), ("unplaced", "")] {
        let pod = json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "logs", "name": name},
            "spec": {"nodeName": node, "containers": [{"name": "app", "image": "app"}]},
        });
        plane.apply(&pod.to_string());
    }
    let pack = Pack::new(&[
        "kind: Query\nname: log\nlogs: {container: \"'app'\", previous: true, tailLines: 5}",
        &detection(
            "spoke",
            "v1 Pod",
            "with: {log: log}\nwhen: log != []\nevidence: {log: log}",
        ),
    ]);
    let scan = |kubeconfig| pack.scan(kubeconfig).args(["-n", "logs"]).run();

    let admin = plane.kubeconfig();
    let report = scan(&admin).json();
    assert_no_errors(&report);
    assert_eq!(found(&report), ["t/spoke crashed"]);
    let log = ["rootPassword: '[REDACTED]'", "rbac.authorization.k8s.io/v1"];
    assert_eq!(report["findings"][0]["evidence"]["log"], json!(log));

    let without_logs = account(plane, "logs", "pods");
    let report = scan(&without_logs).exits(4).json();
    assert!(entries(&report, "findings").is_empty());
    assert_one_error(&report, "pods/log: forbidden");
}

/// Registers the Node `n1`, whose kubelet is `openssl s_server` replaying files by their URLs.
fn kubelet(plane: &ControlPlane) -> Daemon {
    let (root, port) = (plane.path("kubelet"), free_ports());
    for (pod, reply) in REPLIES {
        let dir = root.join("containerLogs/logs").join(pod);
        fs::create_dir_all(&dir).unwrap();
        fs::write(dir.join("app?previous=true&tailLines=5"), reply).unwrap();
    }
    let mut server = Command::new("openssl");
    server.args(["s_server", "-HTTP", "-accept", &format!("127.0.0.1:{port}")]);
    server.arg("-cert").arg(plane.path("tls.crt"));
    server.arg("-key").arg(plane.path("tls.key"));
    let daemon = Daemon::start(server.current_dir(root));
    eventually("the kubelet", || {
        TcpStream::connect(("127.0.0.1", port)).ok()
    });

    plane.apply("apiVersion: v1\nkind: Node\nmetadata: {name: n1}");
    let status = json!({
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
    });
    plane.set_status("default", "node/n1", status);
    daemon
}
