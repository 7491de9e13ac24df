//! Containers' logs that were saved to files, which answer `logs` queries.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;
use crate::base::{disk, encoding};
use crate::engine::query::{Answer, LogsRequest, Reader};

/// How much of a log's end is read, as from a cluster.
const MAX_TAIL_BYTES: usize = 1 << 20;

/// The logs that a scan was given.
#[derive(Debug, Default)]
pub(super) struct SavedLogs {
    /// By namespace and Pod, then by container and whether the run is the previous one.
    pods: BTreeMap<(String, String), BTreeMap<(String, bool), PathBuf>>,
}

/// Whose log a file holds.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct LogName {
    namespace: String,
    pod: String,
    container: String,
    is_previous: bool,
}

impl SavedLogs {
    /// Adds each `NAMESPACE/POD/CONTAINER[.previous].log` under `root`.
    pub(super) fn add_directory(&mut self, root: &Path) -> Result<(), Error> {
        let mut is_empty = true;
        for entry in WalkDir::new(root).follow_links(true).max_depth(3) {
            let entry = entry.map_err(|error| disk::failed("read", root)(error.into()))?;
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            let parts: Vec<_> = path.iter().filter_map(|part| part.to_str()).collect();
            if let [namespace, pod, file] = parts[..]
                && let Some(stem) = file.strip_suffix(".log")
            {
                let container = stem.strip_suffix(".previous");
                let name = LogName {
                    namespace: namespace.to_owned(),
                    pod: pod.to_owned(),
                    container: container.unwrap_or(stem).to_owned(),
                    is_previous: container.is_some(),
                };
                self.add(name, entry.into_path());
                is_empty = false;
            }
        }
        if is_empty {
            let error = Error::invalid(format!("{} holds no logs", root.display()));
            return Err(error.with_hint("save each as NAMESPACE/POD/CONTAINER[.previous].log"));
        }
        Ok(())
    }

    fn add(&mut self, name: LogName, log: PathBuf) {
        let pod = self.pods.entry((name.namespace, name.pod)).or_default();
        pod.insert((name.container, name.is_previous), log);
    }
}

impl Reader for SavedLogs {
    /// No reason names the Pod, so that a report has one entry for all Pods that lack logs.
    async fn logs(&self, request: &LogsRequest) -> Answer<String> {
        if self.pods.is_empty() {
            return Answer::Unavailable("logs need a live cluster, or saved logs".to_owned());
        }
        let pod = (request.namespace().to_owned(), request.pod().to_owned());
        let Some(logs) = self.pods.get(&pod) else {
            return Answer::Unavailable("no log of the Pod was saved".to_owned());
        };

        let mut containers = logs.keys().map(|(container, _)| container.as_str());
        let first = containers.next().unwrap_or_default();
        let container = match request.container() {
            Some(container) => container,
            None if containers.all(|other| other == first) => first,
            None => {
                let message = "of a Pod with several containers, a `logs` query must name one";
                return Answer::Failed(Error::invalid(message));
            }
        };
        // Whatever saved the Pod's logs found none for a container that has not run, or run twice.
        let Some(path) = logs.get(&(container.to_owned(), request.previous())) else {
            return Answer::Found(String::new());
        };
        let text = disk::open(path).and_then(tail);
        text.map_err(disk::failed("read", path)).into()
    }
}

/// The whole lines among the last bytes of a log.
fn tail(log: impl Read) -> io::Result<String> {
    let mut log = encoding::as_utf8(log)?;
    let mut bytes = Vec::new();
    let mut is_cut = false;
    while log
        .by_ref()
        .take(MAX_TAIL_BYTES as u64)
        .read_to_end(&mut bytes)?
        > 0
    {
        let excess = bytes.len().saturating_sub(MAX_TAIL_BYTES);
        is_cut |= excess > 0;
        bytes.drain(..excess);
    }
    if is_cut {
        // Half a line may be half a secret, which no pattern would know.
        let end = memchr::memchr(b'\n', &bytes).map_or(bytes.len(), |at| at + 1);
        bytes.drain(..end);
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
