//! Containers' logs that were saved to files, which answer `logs` queries.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;
use crate::base::{disk, encoding};
use crate::engine::query::{Answer, LogsRequest, Reader};

/// How much of a file's end is read, as from a cluster.
const MAX_TAIL_BYTES: usize = 1 << 20;
/// A stream goes by once, so the ends of all its logs are kept: this much of each, and of all.
const MAX_KEPT_TAIL_BYTES: usize = 128 << 10;
const MAX_KEPT_BYTES: usize = 512 << 20;

/// The logs that a scan was given.
#[derive(Debug, Default)]
pub(super) struct SavedLogs {
    /// By namespace and Pod.
    pods: BTreeMap<(String, String), Vec<(LogName, Log)>>,
    kept_bytes: usize,
    /// Whether some logs were left out, for lack of room.
    is_full: bool,
}

/// Whose log a file holds.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct LogName {
    pub(super) namespace: String,
    pub(super) pod: String,
    pub(super) container: String,
    pub(super) is_previous: bool,
    /// Whether each line starts with a time that the container did not write.
    pub(super) has_timestamps: bool,
}

impl LogName {
    pub(super) fn new(namespace: &str, pod: &str, container: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            pod: pod.to_owned(),
            container: container.to_owned(),
            is_previous: false,
            has_timestamps: false,
        }
    }

    /// For a file called `CONTAINER.log`, with `previous` before the extension for an earlier run.
    pub(super) fn of_file(namespace: &str, pod: &str, file: &str, previous: &str) -> Option<Self> {
        let stem = file.strip_suffix(".log")?;
        let container = stem.strip_suffix(previous);
        Some(Self {
            is_previous: container.is_some(),
            ..Self::new(namespace, pod, container.unwrap_or(stem))
        })
    }
}

#[derive(Debug)]
pub(crate) enum Log {
    /// It is read only if a rule asks for it.
    File(PathBuf),
    Kept(String),
}

impl Log {
    pub(super) fn read(stream: impl Read) -> io::Result<Self> {
        Tail::to_keep().of(stream).map(Self::Kept)
    }
}

impl SavedLogs {
    /// Adds each `NAMESPACE/POD/CONTAINER[.previous].log` under `root`.
    pub(super) fn add_directory(&mut self, root: &Path) -> Result<(), Error> {
        for entry in WalkDir::new(root).follow_links(true).max_depth(3) {
            let entry = entry.map_err(|error| disk::failed("read", root)(error.into()))?;
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            let parts: Vec<_> = path.iter().filter_map(|part| part.to_str()).collect();
            if let [namespace, pod, file] = parts[..]
                && let Some(name) = LogName::of_file(namespace, pod, file, ".previous")
            {
                self.add(name, Log::File(entry.into_path()));
            }
        }
        if self.pods.is_empty() {
            let error = Error::invalid(format!("{} holds no logs", root.display()));
            return Err(error.with_hint("save each as NAMESPACE/POD/CONTAINER[.previous].log"));
        }
        Ok(())
    }

    /// Of two logs of the same name, the first counts.
    pub(super) fn add(&mut self, name: LogName, log: Log) {
        if let Log::Kept(text) = &log {
            let names = name.namespace.len() + name.pod.len() + name.container.len();
            self.kept_bytes += text.len() + 2 * (names + size_of::<(LogName, Log)>());
            if self.kept_bytes > MAX_KEPT_BYTES {
                self.is_full = true;
                return;
            }
        }
        let pod = (name.namespace.clone(), name.pod.clone());
        self.pods.entry(pod).or_default().push((name, log));
    }

    fn missing(&self, otherwise: Answer<String>) -> Answer<String> {
        if !self.is_full {
            return otherwise;
        }
        let message = format!("the input's logs exceed {} MiB", MAX_KEPT_BYTES >> 20);
        Answer::Failed(Error::invalid(message).with_hint("unpack it, and scan the directory"))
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
            let why = "no log of the Pod was saved";
            return self.missing(Answer::Unavailable(why.to_owned()));
        };

        let mut containers = logs.iter().map(|(name, _)| name.container.as_str());
        let first = containers.next().unwrap_or_default();
        let container = match request.container() {
            Some(container) => container,
            None if containers.all(|other| other == first) => first,
            None => {
                let message = "of a Pod with several containers, a `logs` query must name one";
                return Answer::Failed(Error::invalid(message));
            }
        };
        let is_meant =
            |name: &LogName| name.container == container && name.is_previous == request.previous();
        let Some((name, log)) = logs.iter().find(|(name, _)| is_meant(name)) else {
            // A container that has not run has no log, and one that has run once no previous log.
            return self.missing(Answer::Found(String::new()));
        };

        let last_lines = |text: &str| last_lines(text, request.tail_lines(), name.has_timestamps);
        match log {
            Log::Kept(text) => Answer::Found(last_lines(text)),
            Log::File(path) => {
                let text = disk::open(path).and_then(|file| Tail::new(MAX_TAIL_BYTES).of(file));
                let text = text.map_err(disk::failed("read", path));
                text.map(|text| last_lines(&text)).into()
            }
        }
    }
}

fn last_lines(text: &str, count: u32, has_timestamps: bool) -> String {
    let lines: Vec<_> = text.lines().rev().take(count as usize).collect();
    let mut text = String::new();
    for line in lines.into_iter().rev() {
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        let is_stamped = has_timestamps && first.parse::<jiff::Timestamp>().is_ok();
        text.extend([if is_stamped { rest } else { line }, "\n"]);
    }
    text
}

/// The last bytes of all that is written to it.
pub(super) struct Tail {
    bytes: Vec<u8>,
    limit: usize,
}

impl Tail {
    pub(super) fn to_keep() -> Self {
        Self::new(MAX_KEPT_TAIL_BYTES)
    }

    fn new(limit: usize) -> Self {
        let bytes = Vec::new();
        Self { bytes, limit }
    }

    fn of(mut self, log: impl Read) -> io::Result<String> {
        io::copy(&mut encoding::as_utf8(log)?, &mut self)?;
        Ok(self.whole_lines())
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() > 2 * self.limit {
            // One byte more than the limit shows that something was cut.
            self.bytes.drain(..self.bytes.len() - self.limit - 1);
        }
    }

    /// Half a line may be half a secret, which no pattern would know.
    pub(super) fn whole_lines(self) -> String {
        let mut bytes = self.bytes.as_slice();
        if bytes.len() > self.limit {
            let (_, last) = bytes.split_at(bytes.len() - self.limit - 1);
            let mut lines = last.splitn(2, |&byte| byte == b'\n');
            bytes = lines.nth(1).unwrap_or_default();
        }
        String::from_utf8_lossy(bytes).into_owned()
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
