//! One measurement in a process of its own, which starts cold and has its own peak of memory.

use std::fs;
use std::hint::black_box;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use celpack::catalog::Catalog;
use celpack::config::Config;
use celpack::scan::{Input, Scan};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::packs::{self, Generated};

pub(crate) const FLAG: &str = "--job";
/// 2026-01-01, when the objects were made.
const NOW: Duration = Duration::from_secs(1_767_225_600);

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    /// Parses and drops each line of a file that is already in memory.
    Parse(PathBuf),
    /// What `celpack scan -o json` does: loads the packs, reads the file and writes the report.
    Scan { file: PathBuf, jobs: usize },
    /// A scan with this many more rules, whose loading is not timed.
    WithOtherRules(PathBuf, usize),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Cost {
    pub(crate) bytes: u64,
    pub(crate) objects: usize,
    pub(crate) findings: usize,
    pub(crate) seconds: f64,
    pub(crate) cpu_seconds: Option<f64>,
    pub(crate) peak_megabytes: Option<f64>,
}

impl Job {
    pub(crate) fn scan(file: &Path, jobs: usize) -> Self {
        let file = file.to_owned();
        Self::Scan { file, jobs }
    }

    pub(crate) fn measure(&self) -> Cost {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args([FLAG, &serde_json::to_string(self).unwrap()]);
        let output = child.stderr(Stdio::inherit()).output().unwrap();
        assert!(output.status.success());
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

impl Cost {
    /// Keeps the better times.
    pub(crate) fn improve(&mut self, other: &Self) {
        self.seconds = self.seconds.min(other.seconds);
        self.cpu_seconds = self
            .cpu_seconds
            .zip(other.cpu_seconds)
            .map(|(a, b)| a.min(b));
    }
}

/// Does the job in this process, and prints its cost.
pub(crate) fn serve(job: &str) {
    let cost = match serde_json::from_str(job).unwrap() {
        Job::Parse(file) => {
            let text = fs::read_to_string(&file).unwrap();
            let lines: Vec<&str> = text.lines().collect();
            timed(&file, || {
                for line in &lines {
                    black_box(serde_json::from_str::<Value>(line).unwrap());
                }
                (lines.len(), 0)
            })
        }
        Job::Scan { file, jobs } => timed(&file, || {
            start_threads(jobs);
            let catalog = ManuallyDrop::new(Config::builtin().load_blocking().unwrap());
            scan(&catalog, &file)
        }),
        Job::WithOtherRules(file, count) => {
            let other = (count > 0).then(|| Generated::on_other_kinds(count).files());
            let catalog = packs::catalog(packs::built_in().into_iter().chain(other));
            start_threads(1);
            timed(&file, || scan(&catalog, &file))
        }
    };
    println!("{}", serde_json::to_string(&cost).unwrap());
}

fn start_threads(jobs: usize) {
    rayon::ThreadPoolBuilder::new()
        .num_threads(jobs)
        .build_global()
        .unwrap();
}

/// Returns the numbers of objects and of findings. Like the binary, it leaves its memory to the exit.
fn scan(catalog: &Catalog, file: &Path) -> (usize, usize) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    let scan = celpack::internal::leaking(Scan::new(catalog, SystemTime::UNIX_EPOCH + NOW));
    let report = runtime
        .block_on(scan.run(vec![Input::path(file)], &()))
        .unwrap();
    let report = ManuallyDrop::new(report);
    assert!(report.errors().is_empty(), "{:?}", report.errors().first());

    let json = serde_json::to_string_pretty(&*report).unwrap();
    fs::write(file.with_extension("report"), json).unwrap();
    (report.objects(), report.findings().len())
}

fn timed(file: &Path, run: impl FnOnce() -> (usize, usize)) -> Cost {
    let (start, cpu_before) = (Instant::now(), cpu_seconds());
    let (objects, findings) = run();
    Cost {
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: cpu_seconds()
            .zip(cpu_before)
            .map(|(now, before)| now - before),
        peak_megabytes: peak_megabytes(),
        bytes: fs::metadata(file).unwrap().len(),
        objects,
        findings,
    }
}

/// Of all threads, in the kernel too.
fn cpu_seconds() -> Option<f64> {
    let nanoseconds = fs::read_dir("/proc/self/task").ok()?.map(|task| {
        let times = fs::read_to_string(task.ok()?.path().join("schedstat")).ok()?;
        times.split(' ').next()?.parse::<f64>().ok()
    });
    Some(nanoseconds.sum::<Option<f64>>()? / 1e9)
}

fn peak_megabytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: f64 = peak.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}
