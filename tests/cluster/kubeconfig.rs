//! Finding the cluster as kubectl does.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use serde_json::json;

use crate::harness::{Pack, assert_hidden, marked};
use crate::mock::{Mock, Reply, TOKEN, kubeconfig};
use crate::support::{Run, free_ports};

fn pods() -> Pack {
    Pack::new(&[&marked("pod", "v1 Pod")])
}

#[test]
fn the_context_and_the_namespace_are_chosen_as_by_kubectl() {
    let (cluster, pack) = (Mock::api(|_| Reply::list([], "")), pods());
    let home = cluster.dir.path();
    fs::create_dir(home.join(".kube")).unwrap();
    for (file, namespace) in [
        ("a", Some("ants")),
        ("b", None),
        (".kube/config", Some("home")),
    ] {
        let text = kubeconfig(file, &cluster.url, namespace).to_string();
        fs::write(home.join(file), text).unwrap();
    }
    let listed = |variable: &[&str], args: &[&str]| {
        let paths = variable.iter().map(|file| home.join(file));
        let variable: OsString = std::env::join_paths(paths).unwrap();
        let mut scan = pack.scan(Path::new(&variable));
        scan.env("HOME", home).current_dir(home);
        scan.args(args).run().exits(0);
        let request = cluster.requests("/pods").pop().unwrap();
        assert_eq!(request.headers["authorization"], format!("Bearer {TOKEN}"));
        request.path
    };
    let within = |namespace| format!("/api/v1/namespaces/{namespace}/pods");

    assert_eq!(listed(&[], &[]), within("home"));
    assert_eq!(listed(&["missing", "a", "b"], &[]), within("ants"));
    assert_eq!(listed(&["a", "b"], &["--context=b"]), within("default"));
    assert_eq!(listed(&["b"], &["--kubeconfig=a"]), within("ants"));
    assert_eq!(listed(&["a"], &["-n", "shop"]), within("shop"));
    assert_eq!(listed(&["a"], &["-A"]), "/api/v1/pods");
}

#[test]
fn a_bad_choice_is_a_usage_error_and_asks_no_server() {
    let (cluster, pack) = (Mock::api(|_| Reply::list([], "")), pods());
    let good = cluster.kubeconfig();
    for (path, args, message) in [
        (&*good, &["--context=prod"][..], "--context is one of mock"),
        (&good, &["-n", "../secrets"], "cannot be the name"),
        (&good, &["-n", "a", "-A"], "cannot be used with"),
        (&good, &["--kubeconfig=/nonexistent"], "/nonexistent"),
        (Path::new("/nonexistent"), &[], "/nonexistent"),
        (Path::new(""), &[], "there is no kubeconfig"),
    ] {
        let outcome = pack.scan(path).args(args).run().exits(2);
        assert!(outcome.stderr.contains(message), "{outcome:?}");
    }
    assert!(cluster.requests("").is_empty());
}

#[test]
fn no_error_or_log_line_shows_a_credential() {
    let refusing = Mock::start(|request| Reply::status(401, &request.headers["authorization"]));
    let valid = kubeconfig("c", &refusing.url, None);
    let with_plugin = |script: &str| {
        let mut config = valid.clone();
        config["users"][0]["user"] = json!({"exec": {
            "apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never",
            "command": "/bin/sh", "args": ["-c", format!("echo {TOKEN}; {script}")],
        }});
        config.to_string()
    };
    let closed = |login: &str| {
        let server = format!("http://{login}127.0.0.1:{}", free_ports());
        kubeconfig("c", &server, None).to_string()
    };

    for (text, code, message) in [
        (valid.to_string(), 2, "401 Unauthorized"),
        (closed(""), 4, "unreachable"),
        (closed(&format!("me:{TOKEN}@")), 2, "holds a user name"),
        (format!("kind: Config\nusers: {TOKEN}"), 2, "line 2"),
        (with_plugin("exit 1"), 2, "credentials"),
        (with_plugin("exit 0"), 2, "credentials"),
    ] {
        let (path, pack) = (refusing.dir.path().join("config"), pods());
        fs::write(&path, text).unwrap();
        let mut scan = pack.scan(&path);
        let outcome = scan.env("CELPACK_LOG", "trace").run().exits(code);
        assert!(outcome.stderr.contains(message), "{outcome:?}");
        assert_hidden(&outcome, TOKEN);
    }
}
