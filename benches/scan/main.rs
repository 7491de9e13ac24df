//! Whole scans and loads, each as a ratio to a baseline from the same run.
//!
//! `cargo bench --bench scan [-- SECTION...] [--cpu]`, where the sections are `formats`, `scale`,
//! `rules` and `redaction`. With `--cpu`, scans are compared by processor time and not by the
//! clock, which suits a busy machine but cannot show what a second job gains.
#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a benchmark"
)]

mod data;
mod job;
mod packs;

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use data::{Corpus, Format};
use job::{Cost, Job};

const OBJECTS: usize = 30_000;
const MOST_PODS: usize = 150_000;
const RULES: usize = 1000;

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
    if wanted("formats") {
        bench.formats();
    }
    if wanted("scale") {
        bench.scale();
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

impl Bench<'_> {
    fn formats(&self) {
        println!("\n{OBJECTS} objects of five kinds, all built-in packs");
        let corpus = Corpus::mixed();
        let file = |format| corpus.write(self.directory, format, OBJECTS);
        let lines = file(Format::Lines);
        let [parse, one, two, list, compact, yaml] = self.race([
            ("serde_json into Values", Job::Parse(lines.clone())),
            ("JSON Lines", Job::scan(&lines, 1)),
            ("JSON Lines, two jobs", Job::scan(&lines, 2)),
            (
                "List, as kubectl prints it",
                Job::scan(&file(Format::List), 1),
            ),
            (
                "List, on one line",
                Job::scan(&file(Format::CompactList), 1),
            ),
            ("List, in YAML", Job::scan(&file(Format::YamlList), 1)),
        ]);
        for other in [&two, &list, &compact, &yaml] {
            assert_eq!((other.objects, other.findings), (OBJECTS, one.findings));
        }

        let per_byte = |cost: &Cost| self.time(cost) / cost.bytes as f64;
        at_most("scan / parse", self.time(&one) / self.time(&parse), 0.5);
        at_least(
            "one job / two jobs, by the clock",
            one.seconds / two.seconds,
            1.7,
        );
        at_most(
            "List / Lines, for each byte",
            per_byte(&list) / per_byte(&one),
            1.5,
        );
        at_most(
            "one-line List / Lines, for each byte",
            per_byte(&compact) / per_byte(&one),
            1.5,
        );
    }

    fn scale(&self) {
        println!("\nPods, all built-in packs");
        let corpus = Corpus::pods();
        let scan = |format, count| Job::scan(&corpus.write(self.directory, format, count), 1);
        let [few, many, list] = self.race([
            ("15,000 as JSON Lines", scan(Format::Lines, MOST_PODS / 10)),
            ("150,000 as JSON Lines", scan(Format::Lines, MOST_PODS)),
            ("150,000 as one List", scan(Format::CompactList, MOST_PODS)),
        ]);
        assert_eq!([many.objects, list.objects], [MOST_PODS; 2]);

        let growth = self.time(&many) / self.time(&few) / 10.0;
        at_most("time for each Pod, 150,000 / 15,000", growth, 1.2);
        match many.peak_megabytes.zip(list.peak_megabytes) {
            Some((lines, list)) => at_most("peak memory, MB", lines.max(list), 400.0),
            None => println!("  peak memory is measured only on Linux"),
        }
    }

    fn other_kinds(&self) {
        println!("\n{OBJECTS} objects, after the packs are loaded");
        let file = Corpus::mixed().write(self.directory, Format::Lines, OBJECTS);
        let [without, with] = self.race([
            ("built-in packs", Job::WithOtherRules(file.clone(), 0)),
            (
                "and 1,000 rules on other kinds",
                Job::WithOtherRules(file, RULES),
            ),
        ]);
        assert_eq!(with.findings, without.findings);
        at_most(
            "with / without",
            self.time(&with) / self.time(&without),
            1.1,
        );
    }

    /// Each job's best run. They take turns, so that a slow spell falls on all alike.
    fn race<const N: usize>(&self, jobs: [(&str, Job); N]) -> [Cost; N] {
        const ROUNDS: usize = 5;

        let mut best = jobs.each_ref().map(|(_, job)| job.measure());
        for _ in 1..ROUNDS {
            for (best, (_, job)) in best.iter_mut().zip(&jobs) {
                best.improve(&job.measure());
            }
        }
        for ((name, _), cost) in jobs.iter().zip(&best) {
            let (megabytes, time) = (cost.bytes as f64 / 1e6, self.time(cost));
            println!(
                "  {name:<32}{megabytes:>5.0} MB{time:>8.3} s{:>6.0} MB/s{:>5.0} MB peak{:>7} findings",
                megabytes / time,
                cost.peak_megabytes.unwrap_or(f64::NAN),
                cost.findings,
            );
        }
        best
    }

    fn time(&self, cost: &Cost) -> f64 {
        cost.cpu_seconds
            .filter(|_| self.by_cpu)
            .unwrap_or(cost.seconds)
    }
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
