//! A pack of its own and a small cluster, so that these tests do not move with the built-in packs.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, Run, celpack};

const RULES: &str = r#"
kind: Detection
name: node-down
resource: {apiVersion: v1, kind: Node}
when: has(object.down)
severity: critical
reason: NodeDown
summary: The node is down.
runbook: https://runbooks.example/nodes
commands: ['kubectl describe node $name']
---
kind: Detection
name: cordoned
resource: {apiVersion: v1, kind: Node}
when: has(object.cordoned)
severity: info
reason: Cordoned
summary: The node is cordoned.
---
kind: Detection
name: lost
resource: {apiVersion: v1, kind: Pod}
when: has(object.lostOn)
severity: warning
reason: Lost
summary: The Pod is lost.
symptomOf: {objects: "{'apiVersion': 'v1', 'kind': 'Node', 'name': object.lostOn}"}
---
kind: Detection
name: failing
resource: {apiVersion: v1, kind: Pod}
forEach: object.?failing.orValue([])
key: item.name
when: 'true'
severity: warning
reason: Failing
summary: A container fails.
evidence: {exitCode: '1', said: item.said}
---
kind: Detection
name: slow
resource: {apiVersion: v1, kind: Pod}
when: has(object.slow)
for: 5m
severity: warning
reason: Slow
summary: The Pod is slow.
---
kind: Diagnosis
name: starved
explains: [slow]
when: 'true'
cause: Starved
summary: It has too little CPU.
---
kind: Detection
name: empty
resource: {apiVersion: v1, kind: Service}
when: has(object.pod)
severity: critical
reason: NoEndpoints
summary: The Service has no endpoints.
symptomOf: {objects: "{'apiVersion': 'v1', 'kind': 'Pod', 'name': object.pod}"}
"#;

pub(crate) struct Site(TempDir);

impl Site {
    pub(crate) fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        let manifest = "{apiVersion: celpack.dev/v1, kind: Pack, name: p, version: 1.0.0, description: A test}";
        fs::create_dir(site.path("pack")).unwrap();
        fs::write(site.path("pack/pack.yaml"), manifest).unwrap();
        fs::write(site.path("pack/rules.yaml"), RULES).unwrap();
        site
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn scan(&self, flags: &str, objects: &[Value]) -> Outcome {
        self.scan_within(100, flags, objects)
    }

    pub(crate) fn scan_within(&self, columns: usize, flags: &str, objects: &[Value]) -> Outcome {
        let mut command = celpack();
        command
            .current_dir(self.path(""))
            .env("COLUMNS", columns.to_string());
        command.args([
            "scan",
            "-",
            "--pack",
            "pack",
            "--now",
            "2026-01-01T00:00:00Z",
        ]);
        let lines = Vec::from_iter(objects.iter().map(Value::to_string));
        command
            .args(flags.split_whitespace())
            .feed(lines.join("\n"))
    }
}

pub(crate) fn object(kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = api_version(kind).into();
    fields["kind"] = kind.into();
    fields["metadata"]["name"] = name.into();
    if kind != "Node" {
        fields["metadata"]["namespace"] = "shop".into();
    }
    fields
}

fn api_version(kind: &str) -> &'static str {
    match kind {
        "Deployment" | "ReplicaSet" => "apps/v1",
        _ => "v1",
    }
}

fn owned(mut object: Value, kind: &str, name: &str) -> Value {
    let owner =
        json!({"apiVersion": api_version(kind), "kind": kind, "name": name, "controller": true});
    object["metadata"]["ownerReferences"] = json!([owner]);
    object
}

/// A Pod named `APP-…`, which the ReplicaSet `APP-rs` owns.
pub(crate) fn pod(name: &str, mut fields: Value) -> Value {
    let app = name.split('-').next().unwrap();
    fields["metadata"]["labels"] = json!({"app": app});
    owned(
        object("Pod", name, fields),
        "ReplicaSet",
        &format!("{app}-rs"),
    )
}

pub(crate) fn failing(name: &str, said: &str) -> Value {
    pod(name, json!({"failing": [{"name": "app", "said": said}]}))
}

/// A dead node has taken `web` and its Service with it, `db` fails by itself, and `idle` is well.
pub(crate) fn cluster() -> Vec<Value> {
    let mut objects = vec![
        object("Node", "dead", json!({"down": true})),
        object("Node", "master", json!({"cordoned": true})),
        pod("web-1", json!({"lostOn": "dead"})),
        object("Service", "web", json!({"pod": "web-1"})),
        failing("db-1", "no space left"),
    ];
    for app in ["web", "db", "idle"] {
        let replicas = object("ReplicaSet", &format!("{app}-rs"), json!({}));
        objects.push(owned(replicas, "Deployment", app));
        objects.push(object("Deployment", app, json!({})));
    }
    objects
}
