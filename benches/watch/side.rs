//! The two processes that are compared. Each prints a line when it has seen a round's mark.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use celpack::cluster::watch::{Event, Watcher};
use celpack::config::Config;
use futures_util::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::runtime::{WatchStreamExt, reflector, watcher};
use kube::{Api, Client, ResourceExt};

pub(crate) const NAMES: [&str; 2] = ["watcher", "reflector"];
pub(crate) const MARK: &str = "zz-mark-";

pub(crate) async fn serve(name: &str, client: Client) {
    if name == "watcher" {
        let (handle, _reloader) = Config::builtin()
            .follow(Duration::from_secs(60))
            .await
            .unwrap();
        let mut events = Watcher::new(client, handle).start();
        while let Some(event) = events.next().await {
            if matches!(event, Event::Opened(it) if it.object().name().starts_with(MARK) && it.reason() == "Evicted")
            {
                println!();
            }
        }
    } else {
        let (_store, writer) = reflector::store();
        let changes = watcher(Api::<Pod>::all(client), watcher::Config::default());
        let mut pods = std::pin::pin!(changes.reflect(writer).applied_objects());
        while let Some(pod) = pods.next().await {
            let pod = pod.unwrap();
            if pod.name_any().starts_with(MARK) && pod.status.is_some_and(|it| it.reason.is_some())
            {
                println!();
            }
        }
    }
}

pub(crate) struct Side {
    child: Child,
    marks: Lines<BufReader<ChildStdout>>,
}

impl Side {
    pub(crate) fn start(name: &str, kubeconfig: &Path) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut child = command
            .arg(name)
            .arg(kubeconfig)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let marks = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, marks }
    }

    pub(crate) fn await_mark(&mut self) {
        self.marks.next().unwrap().unwrap();
    }

    /// What its living threads have used so far.
    pub(crate) fn processor_time(&self) -> Duration {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap();
        let used = threads.map(|thread| {
            let line = std::fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap();
            Duration::from_nanos(line.split(' ').next().unwrap().parse().unwrap())
        });
        used.sum()
    }

    pub(crate) fn megabytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:"))
            .unwrap();
        line.split_whitespace()
            .next()
            .unwrap()
            .parse::<f64>()
            .unwrap()
            * 1024.0
            / 1e6
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
