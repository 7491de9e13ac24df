//! What `docs/limits.md` promises, tried on the binary under a cap on memory and on CPU time.
#![cfg(all(feature = "cli", target_os = "linux"))]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod configs;
mod images;
mod objects;
mod packs;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use support::{Outcome, Run};

const MIB: usize = 1 << 20;
const MEMORY_MIB: usize = 256;
/// Far above what any case takes. It only ends one that would run on.
const CPU_SECONDS: usize = 60;

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";

/// A directory that starts with a pack of no documents in `p`, and a Pod in `pod.yaml`.
struct Bench(tempfile::TempDir);

impl Bench {
    fn new() -> Self {
        let manifest =
            "{apiVersion: celpack.dev/v1, kind: Pack, name: p, version: 1.0.0, description: P.}";
        let bench = Self(tempfile::tempdir().unwrap());
        bench.with("p/pack.yaml", manifest).with("pod.yaml", POD)
    }

    fn with(self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::write(self.place(path), bytes).unwrap();
        self
    }

    /// Adds a file that is far larger than the cap, and takes no room on the disk.
    fn with_huge(self, path: &str) -> Self {
        let file = fs::File::create(self.place(path)).unwrap();
        file.set_len(8 << 30).unwrap();
        self
    }

    fn place(&self, path: &str) -> PathBuf {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.run_within(MEMORY_MIB, arguments)
    }

    fn run_within(&self, mebibytes: usize, arguments: &str) -> Outcome {
        let caps = format!("ulimit -d {} && ulimit -t {CPU_SECONDS}", mebibytes << 10);
        Command::new("sh")
            .args(["-c", &format!("{caps} && exec \"$0\" {arguments}")])
            .arg(env!("CARGO_BIN_EXE_celpack"))
            // Each thread's stack counts against the cap.
            .envs([("RAYON_NUM_THREADS", "2"), ("TOKIO_WORKER_THREADS", "2")])
            .current_dir(self.0.path())
            .run()
    }
}

/// Runs one command on each bench, and asserts the exit status and the message.
#[track_caller]
fn refused(arguments: &str, status: i32, cases: impl IntoIterator<Item = (Bench, &'static str)>) {
    let mut wrong = Vec::new();
    for (bench, message) in cases {
        let Outcome {
            code,
            stdout,
            stderr,
        } = bench.run(arguments);
        let said = stderr + &stdout;
        if code != status || !said.contains(message) {
            wrong.push(format!(
                "expected `{message}`, and got status {code}:\n{said:.600}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn times(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect()
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

/// A YAML list whose last item holds 3 to the power of `levels` values.
fn laughs(levels: usize) -> String {
    let level = |n| format!(", &a{} [*a{n}, *a{n}, *a{n}]", n + 1);
    format!("[&a0 x{}]", times(levels, level))
}

/// A detection of Pods, with `keys` beside its fixed ones.
fn rule(name: usize, keys: &str) -> String {
    format!(
        "---\nkind: Detection\nname: r{name}\nresource: {{apiVersion: v1, kind: Pod}}\n\
         severity: warning\nreason: R\nsummary: S.\n{keys}\n"
    )
}

#[test]
fn the_cap_binds() {
    let bench = Bench::new().with("big.yaml", format!("{POD}a: {}", laughs(11)));
    bench.run("scan --pack p big.yaml").exits(0);
    let starved = bench.run_within(32, "scan --pack p big.yaml");
    assert!(starved.stderr.contains("memory allocation"), "{starved:?}");
}
