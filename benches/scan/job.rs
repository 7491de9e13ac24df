//! One measurement in a process of its own, which starts cold and has its own peak of memory.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use celpack::catalog::Catalog;
use celpack::config::Config;
use celpack::report::Report;
use celpack::scan::{Input, Scan};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wait4::Wait4;

use crate::data::NOW;
use crate::packs::{self, Generated};

pub(crate) const FLAG: &str = "--job";

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    /// `celpack scan -o json`, from its start to its exit.
    Binary {
        program: PathBuf,
        file: PathBuf,
        jobs: usize,
    },
    /// The same through the library, on one thread. Unlike the binary, it frees all its memory.
    Library(PathBuf),
    /// Parses and drops each line of a file. Reading the file is not timed.
    Parse(PathBuf),
    /// A scan with this many more rules, whose loading is not timed.
    WithOtherRules(PathBuf, usize),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Time {
    pub(crate) clock: f64,
    pub(crate) processor: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) time: Time,
    pub(crate) peak_megabytes: f64,
}

/// How long the parts of a report are.
#[derive(Deserialize)]
pub(crate) struct Outcome {
    pub(crate) objects: usize,
    pub(crate) findings: Vec<IgnoredAny>,
    pub(crate) errors: Vec<Value>,
}

impl Job {
    /// Leaves what the job prints in `output`.
    pub(crate) fn measure(&self, output: &Path) -> Cost {
        let mut command = self.command();
        command.stdout(File::create(output).unwrap());
        let start = Instant::now();
        let ended = command.spawn().unwrap().wait4().unwrap();
        let whole = Time {
            clock: start.elapsed().as_secs_f64(),
            processor: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        };
        assert!(ended.status.success(), "{command:?}: {}", ended.status);
        let time = if self.prints_report() {
            whole
        } else {
            serde_json::from_slice(&fs::read(output).unwrap()).unwrap()
        };
        Cost {
            time,
            peak_megabytes: ended.rusage.maxrss as f64 / 1e6,
        }
    }

    /// Any other job prints the time of the part that counts.
    pub(crate) fn prints_report(&self) -> bool {
        matches!(self, Self::Binary { .. } | Self::Library(_))
    }

    pub(crate) fn file(&self) -> &Path {
        let (Self::Binary { file, .. }
        | Self::Library(file)
        | Self::Parse(file)
        | Self::WithOtherRules(file, _)) = self;
        file
    }

    fn command(&self) -> Command {
        let Self::Binary { program, jobs, .. } = self else {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command.args([FLAG, &serde_json::to_string(self).unwrap()]);
            return command;
        };
        let mut command = Command::new(program);
        command.arg("scan").arg(self.file());
        command.args(["--now", NOW, "--fail-on", "never", "--output", "json"]);
        command.args(["--jobs", &jobs.to_string()]);
        command
    }
}

/// Does the job in this process.
pub(crate) fn serve(job: &str) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    pool.use_current_thread().build_global().unwrap();
    match serde_json::from_str(job).unwrap() {
        Job::Binary { .. } => panic!("the binary does its own job"),
        Job::Library(file) => {
            let report = scan(&Config::builtin().load_blocking().unwrap(), &file);
            let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
            serde_json::to_writer_pretty(&mut out, &report).unwrap();
            writeln!(out).and_then(|()| out.flush()).unwrap();
        }
        Job::Parse(file) => {
            let text = fs::read_to_string(&file).unwrap();
            let lines: Vec<&str> = text.lines().collect();
            print_time(|| {
                for line in &lines {
                    black_box(serde_json::from_str::<Value>(line).unwrap());
                }
            });
        }
        Job::WithOtherRules(file, count) => {
            let other = (count > 0).then(|| Generated::on_other_kinds(count).files());
            let catalog = packs::catalog(packs::built_in().into_iter().chain(other));
            print_time(|| assert!(scan(&catalog, &file).errors().is_empty()));
        }
    }
}

fn scan(catalog: &Catalog, file: &Path) -> Report {
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    let scan = Scan::new(
        catalog,
        NOW.parse::<jiff::Timestamp>().unwrap().try_into().unwrap(),
    );
    let report = scan.run(vec![Input::path(file)], &());
    runtime.unwrap().block_on(report).unwrap()
}

fn print_time(run: impl FnOnce()) {
    let (start, before) = (Instant::now(), processor_seconds());
    run();
    let clock = start.elapsed().as_secs_f64();
    let used = processor_seconds()
        .zip(before)
        .map(|(now, then)| now - then);
    let processor = used.unwrap_or(clock);
    let time = serde_json::to_string(&Time { clock, processor });
    println!("{}", time.unwrap());
}

/// Of this thread, in the kernel too. Only Linux says.
fn processor_seconds() -> Option<f64> {
    let times = fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    Some(times.split(' ').next()?.parse::<f64>().ok()? / 1e9)
}
