//! A control plane with one pack, and a strict reader of a watcher's events.

use std::path::PathBuf;
use std::time::Duration;

use celpack::cluster::watch::{Event, Events, Memory, Watcher};
use celpack::config::{Config, Handle, Reloader};
use futures_util::StreamExt;
use serde_json::{Value, json};

use crate::support::control_plane::{ControlPlane, client};

pub(crate) struct Site {
    pub(crate) plane: ControlPlane,
    pub(crate) handle: Handle,
    reloader: Reloader,
}

impl Site {
    pub(crate) async fn start(rules: &str) -> Self {
        let plane = ControlPlane::start();
        let pack = plane.path("pack");
        let manifest = "{apiVersion: celpack.dev/v1, kind: Pack, name: p, version: 1.0.0, description: A test}";
        std::fs::create_dir(&pack).unwrap();
        std::fs::write(pack.join("pack.yaml"), manifest).unwrap();
        std::fs::write(pack.join("rules.yaml"), rules).unwrap();
        let followed = Config::dangerously_unsigned([pack]).follow(Duration::from_secs(3600));
        let (handle, reloader) = followed.await.unwrap();
        Self {
            plane,
            handle,
            reloader,
        }
    }

    pub(crate) fn pack(&self) -> PathBuf {
        self.plane.path("pack")
    }

    pub(crate) async fn replace_rules(&self, rules: &str) {
        std::fs::write(self.pack().join("rules.yaml"), rules).unwrap();
        self.reloader.reload().await.unwrap();
    }

    pub(crate) async fn watcher(&self) -> Watcher {
        let watcher = Watcher::new(client(&self.plane.kubeconfig()).await, self.handle.clone());
        watcher.with_resync(Duration::from_secs(1))
    }
}

pub(crate) fn config_map(name: &str, data: Value) -> String {
    let object =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data});
    format!("---\n{object}\n")
}

pub(crate) struct Observer {
    events: Events,
    ignores_failures: bool,
}

impl From<Events> for Observer {
    fn from(events: Events) -> Self {
        Self {
            events,
            ignores_failures: false,
        }
    }
}

impl Observer {
    pub(crate) fn ignore_failures(&mut self) -> &mut Self {
        self.ignores_failures = true;
        self
    }

    pub(crate) fn memory(&self) -> &Memory {
        self.events.memory()
    }

    pub(crate) async fn next(&mut self) -> Event {
        let next = tokio::time::timeout(Duration::from_secs(120), self.events.next());
        next.await.expect("no event came").unwrap()
    }

    /// Reads exactly these events, in any order, and gives the ids of their findings.
    pub(crate) async fn expect(&mut self, expected: &[&str]) -> Vec<String> {
        let (mut missing, mut ids) = (expected.to_vec(), Vec::new());
        while !missing.is_empty() {
            let (verb, finding) = match self.next().await {
                Event::Opened(finding) => ("opened", finding),
                Event::Changed(finding) => ("changed", finding),
                Event::Resolved(finding) => ("resolved", finding),
                Event::Synced => {
                    missing.retain(|line| *line != "synced");
                    continue;
                }
                Event::Failed(_) if self.ignores_failures => continue,
                other => panic!("{other:?} came while waiting for {missing:?}"),
            };
            let line = format!(
                "{verb} {} {}",
                finding.rule().trim_start_matches("p/"),
                finding.object().name()
            );
            let position = missing.iter().position(|wanted| *wanted == line);
            missing.remove(
                position.unwrap_or_else(|| panic!("`{line}` came while waiting for {missing:?}")),
            );
            ids.push(finding.id().to_owned());
        }
        ids
    }

    /// Sends a marker through `rule`, behind which no stray event can be hiding.
    pub(crate) async fn expect_nothing_more(&mut self, plane: &ControlPlane, rule: &str) {
        plane.apply(&config_map("marker", json!({ rule: "1" })));
        self.expect(&[&format!("opened {rule} marker")]).await;
        plane.run(&["delete", "configmap", "marker"]);
        self.expect(&[&format!("resolved {rule} marker")]).await;
    }
}
