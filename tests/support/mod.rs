//! What the integration tests share.
#![allow(dead_code, reason = "each test binary uses only some of this")]
#![allow(clippy::expect_used, reason = "tests")]

#[cfg(feature = "cli")]
pub(crate) mod chart;
pub(crate) mod control_plane;
pub(crate) mod counters;
pub(crate) mod registry;
pub(crate) mod reports;

use std::io::Write;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

/// A path within the repository.
pub(crate) fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The binary under test, run from the repository's root.
#[cfg(feature = "cli")]
pub(crate) fn celpack() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_celpack"));
    command.current_dir(repo(""));
    command
}

/// How a process ended.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    /// Asserts the exit status, and shows all output if it differs.
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

pub(crate) trait Run {
    /// Runs to the end with `input` on standard input.
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Outcome;

    fn run(&mut self) -> Outcome {
        self.feed("")
    }
}

impl Run for Command {
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Outcome {
        self.stdin(Stdio::piped());
        self.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.spawn().unwrap_or_else(|e| panic!("{self:?}: {e}"));
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // A process may exit without reading its input.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        Outcome {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// The first of three free loopback ports.
///
/// They lie below the ephemeral range, so no outgoing connection takes one before its server
/// starts, and each test process draws from a block of its own.
pub(crate) fn free_ports() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let block = 10_000 + (std::process::id() % 70) as u16 * 300;
    std::iter::repeat_with(|| block + NEXT.fetch_add(1, Ordering::Relaxed) % 100 * 3)
        .take(100)
        .find(|&first| (first..first + 3).all(|p| TcpListener::bind(("127.0.0.1", p)).is_ok()))
        .expect("no free ports")
}

/// Polls until `probe` gives a value. The deadline is generous, since it only ends a failed test.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
