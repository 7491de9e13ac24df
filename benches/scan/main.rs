//! Whole scans and loads, each as a ratio to a baseline from the same run.
//!
//! `cargo bench --features cli --bench scan [-- SECTION...] [--cpu]`, where the sections are
//! `pods`, `clusters`, `scale`, `small`, `formats`, `rules` and `redaction`. With `--cpu`, scans are
//! compared by processor time and not by the clock, which suits a busy machine but cannot show what
//! a second job gains. `small` compares with the binary that `CELPACK_RELEASED` names.
#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a benchmark"
)]

mod cluster;
mod data;
mod job;
mod packs;

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Instant;

use cluster::{REPLICAS, State, cluster};
use data::Format;
use job::{Cost, Job, Outcome};
use serde_json::Value;

const OBJECTS: usize = 30_000;
const CLUSTER_PODS: usize = 50_000;
const MOST_PODS: usize = 150_000;
const RULES: usize = 1000;
const ROUNDS: usize = 5;

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, job] = args.as_slice()
        && flag == job::FLAG
    {
        return job::serve(job);
    }

    let sections: Vec<_> = args.iter().filter(|arg| !arg.starts_with('-')).collect();
    let wanted = |name: &str| sections.is_empty() || sections.iter().any(|given| *given == name);
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let bench = Bench {
        directory: directory.path(),
        by_cpu: args.iter().any(|arg| arg == "--cpu"),
    };
    if wanted("pods") {
        for (replicas, target) in [(REPLICAS, Some(0.4)), (1, None)] {
            println!("\n{OBJECTS} Pods, {replicas} to a ReplicaSet");
            bench.against_parsing(data::pods(replicas).take(OBJECTS), target);
        }
    }
    if wanted("clusters") {
        println!("\nA healthy linked cluster of {CLUSTER_PODS} Pods");
        bench.against_parsing(cluster(CLUSTER_PODS, State::Healthy), Some(0.6));
        println!("\nThe same with a third of its nodes lost");
        bench.against_parsing(cluster(CLUSTER_PODS, State::ThirdLost), Some(1.0));
    }
    if wanted("scale") {
        bench.scale();
    }
    if wanted("small") {
        bench.small();
    }
    if wanted("formats") {
        bench.formats();
    }
    if wanted("rules") {
        bench.other_kinds();
        loading();
    }
    if wanted("redaction") {
        redaction();
    }
}

struct Bench<'a> {
    directory: &'a Path,
    by_cpu: bool,
}

/// What one job took in each round.
struct Runs {
    costs: Vec<Cost>,
    bytes: u64,
    report: PathBuf,
}

impl Bench<'_> {
    fn against_parsing(&self, objects: impl Iterator<Item = Value>, target: Option<f64>) {
        let file = self.write("objects", Format::Lines, objects);
        let [parse, one, library, two] = self.race(
            ROUNDS,
            [
                ("serde_json into Values", Job::Parse(file.clone())),
                ("the binary, one job", binary(&file, 1)),
                ("the library, freeing all", Job::Library(file.clone())),
                ("the binary, two jobs", binary(&file, 2)),
            ],
        );
        assert!(one.has_report_of(&two) && one.has_report_of(&library));

        for (name, scan) in [("binary", &one), ("library", &library)] {
            let (what, ratio) = (format!("{name} / parse"), self.ratio(scan, &parse));
            match target {
                Some(target) => at_most(&what, ratio, target),
                None => println!("{what}: {ratio:.2}"),
            }
        }
        let rounds = one.costs.iter().zip(&two.costs);
        let gain = median(rounds.map(|(one, two)| one.time.clock / two.time.clock));
        at_least("one job / two jobs, by the clock", gain, 1.7);
    }

    fn scale(&self) {
        println!("\n{MOST_PODS} Pods");
        let pods = |name, format, replicas, count| {
            binary(
                &self.write(name, format, data::pods(replicas).take(count)),
                1,
            )
        };
        let outage = cluster(MOST_PODS, State::ThirdLost);
        let [few, many, list, unlike, _] = self.race(
            1,
            [
                (
                    "a tenth as many",
                    pods("few", Format::Lines, REPLICAS, MOST_PODS / 10),
                ),
                (
                    "as JSON Lines",
                    pods("many", Format::Lines, REPLICAS, MOST_PODS),
                ),
                (
                    "as one List",
                    pods("list", Format::CompactList, REPLICAS, MOST_PODS),
                ),
                (
                    "1 to a ReplicaSet",
                    pods("unlike", Format::Lines, 1, MOST_PODS),
                ),
                (
                    "linked, a third of nodes lost",
                    binary(&self.write("outage", Format::Lines, outage), 1),
                ),
            ],
        );
        assert!(many.has_report_of(&list));
        let growth = self.ratio(&many, &few) / 10.0;
        at_most("time for each Pod, against a tenth as many", growth, 1.2);
        at_most("peak memory, MB", many.peak().max(list.peak()), 200.0);
        println!("the same with 1 to a ReplicaSet: {:.2}", unlike.peak());
    }

    fn small(&self) {
        println!("\nA small scan, which is mostly loading the built-in packs");
        let file = self.write("small", Format::Lines, cluster(30, State::ThirdLost));
        for jobs in [1, 2] {
            let ours = (&*format!("this build, --jobs {jobs}"), binary(&file, jobs));
            let Some(program) = std::env::var_os("CELPACK_RELEASED") else {
                self.race(5 * ROUNDS, [ours]);
                continue;
            };
            let released = Job::Binary {
                program: program.into(),
                file: file.clone(),
                jobs,
            };
            let [ours, released] = self.race(5 * ROUNDS, [ours, ("the release", released)]);
            at_most(
                "this build / the release",
                self.ratio(&ours, &released),
                1.0,
            );
        }
    }

    fn formats(&self) {
        println!("\n{OBJECTS} objects of five kinds");
        let scan = |format| {
            let objects = data::mixed().take(OBJECTS);
            binary(&self.write(&format!("{format:?}"), format, objects), 1)
        };
        let [lines, list, compact, yaml] = self.race(
            3,
            [
                ("JSON Lines", scan(Format::Lines)),
                ("List, as kubectl prints it", scan(Format::List)),
                ("List, on one line", scan(Format::CompactList)),
                ("List, in YAML", scan(Format::YamlList)),
            ],
        );
        assert!(lines.has_report_of(&yaml));
        for (name, other) in [("List", &list), ("one-line List", &compact)] {
            assert!(lines.has_report_of(other));
            let ratio = self.ratio(other, &lines) * lines.bytes as f64 / other.bytes as f64;
            at_most(&format!("{name} / Lines, for each byte"), ratio, 1.5);
        }
    }

    fn other_kinds(&self) {
        println!("\n{OBJECTS} objects, after the packs are loaded");
        let file = self.write("objects", Format::Lines, data::mixed().take(OBJECTS));
        let [without, with] = self.race(
            ROUNDS,
            [
                ("built-in packs", Job::WithOtherRules(file.clone(), 0)),
                (
                    "and 1,000 rules on other kinds",
                    Job::WithOtherRules(file, RULES),
                ),
            ],
        );
        at_most("with / without", self.ratio(&with, &without), 1.1);
    }

    fn write(&self, name: &str, format: Format, objects: impl Iterator<Item = Value>) -> PathBuf {
        data::write(self.directory.join(name), format, objects)
    }

    /// Runs the jobs in turns, so that a slow spell falls on all alike. No report may have an error,
    /// such as that a pack was cut off.
    fn race<const N: usize>(&self, rounds: usize, jobs: [(&str, Job); N]) -> [Runs; N] {
        let mut all = std::array::from_fn(|index| Runs {
            costs: Vec::new(),
            bytes: fs::metadata(jobs[index].1.file()).unwrap().len(),
            report: self.directory.join(format!("report-{index}")),
        });
        for _ in 0..rounds {
            for (runs, (_, job)) in all.iter_mut().zip(&jobs) {
                runs.costs.push(job.measure(&runs.report));
            }
        }
        for ((name, job), runs) in jobs.iter().zip(&all) {
            let time = median(runs.costs.iter().map(|cost| self.time(cost)));
            print!(
                "  {name:<32}{:>5.0} MB{time:>8.3} s",
                runs.bytes as f64 / 1e6
            );
            if job.prints_report() {
                let report: Outcome = serde_json::from_reader(runs.open()).unwrap();
                assert_eq!(report.errors.first(), None);
                let (peak, objects, findings) = (runs.peak(), report.objects, report.findings);
                print!(
                    "{peak:>6.0} MB peak{objects:>8} objects{:>8} findings",
                    findings.len()
                );
            }
            println!();
        }
        all
    }

    /// The median of the rounds' ratios.
    fn ratio(&self, runs: &Runs, baseline: &Runs) -> f64 {
        let rounds = runs.costs.iter().zip(&baseline.costs);
        median(rounds.map(|(cost, baseline)| self.time(cost) / self.time(baseline)))
    }

    fn time(&self, cost: &Cost) -> f64 {
        if self.by_cpu {
            cost.time.processor
        } else {
            cost.time.clock
        }
    }
}

impl Runs {
    fn peak(&self) -> f64 {
        median(self.costs.iter().map(|cost| cost.peak_megabytes))
    }

    /// A child's peak of memory is at least its parent's, so no report is read whole.
    fn has_report_of(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|runs| runs.open().lines().map(Result::unwrap));
        ours.eq(theirs)
    }

    fn open(&self) -> BufReader<File> {
        BufReader::new(File::open(&self.report).unwrap())
    }
}

fn binary(file: &Path, jobs: usize) -> Job {
    Job::Binary {
        program: env!("CARGO_BIN_EXE_celpack").into(),
        file: file.to_owned(),
        jobs,
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn loading() {
    println!("\nA pack of {RULES} rules");
    let pack = packs::Generated::on_corpus_kinds(RULES);
    let [parse, load] = quickest([
        &|| {
            let parse = |text: &String| drop(black_box(cel::Program::compile(text).unwrap()));
            pack.expressions.iter().for_each(parse);
        },
        &|| drop(black_box(packs::catalog([pack.files()]))),
    ]);
    println!(
        "  {:<38}{:>8.1} ms",
        "the cel crate parses its expressions",
        parse * 1e3
    );
    println!("  {:<38}{:>8.1} ms", "celpack loads it", load * 1e3);
    at_most("load / parse", load / parse, 2.0);
}

fn redaction() {
    const CALLS: usize = 1000;

    println!("\nRedaction of clean text");
    let message = "back-off 5m0s restarting failed container=app pod=web-5d9c-x2k_shop(6f1c2f0e)";
    let line =
        "2026-01-01T10:00:00Z level=info msg=\"request done\" path=/api/v1/cart status=200\n";
    for text in ["CrashLoopBackOff", message, &line.repeat(100)] {
        let redact = || drop(black_box(celpack::redact::redact(black_box(text))));
        let [time] = quickest([&|| (0..CALLS).for_each(|_| redact())]);
        println!(
            "  {:>5} bytes{:>8.0} ns",
            text.len(),
            time * 1e9 / CALLS as f64
        );
    }
}

/// The seconds of each task's best run, in this process.
fn quickest<const N: usize>(tasks: [&dyn Fn(); N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..20 {
        for (best, task) in best.iter_mut().zip(tasks) {
            let start = Instant::now();
            task();
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best
}

fn at_most(what: &str, value: f64, target: f64) {
    let verdict = if value <= target { "met" } else { "MISSED" };
    println!("{what}: {value:.2} (at most {target}: {verdict})");
}

fn at_least(what: &str, value: f64, target: f64) {
    let verdict = if value >= target { "met" } else { "MISSED" };
    println!("{what}: {value:.2} (at least {target}: {verdict})");
}
