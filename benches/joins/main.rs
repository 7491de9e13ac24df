//! Rules that join kinds, at three sizes, on one thread, beside hand-written hash joins.
//!
//! `cargo bench --bench joins [-- JOIN...]`, where the joins are `services`, `nodes` and `owners`.
//! Both sides start from objects in memory, build their indexes within the time that is measured,
//! and must find the same objects.
#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a benchmark"
)]

mod data;
mod hand;

use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

use celpack::config::Config;
use celpack::object::Object;
use celpack::query::{Answer, ObjectsRequest, Reader, Snapshot};
use data::{Data, PODS_PER_SERVICE};
use futures_util::FutureExt;

/// Services and namespaces. One namespace is the hard case, since each is indexed apart.
const SIZES: [(usize, usize); 4] = [(1000, 1), (3000, 1), (10_000, 1), (10_000, 200)];
const SAMPLES: usize = 7;

struct Join {
    /// Also the name of its pack.
    name: &'static str,
    subject: &'static str,
    queried: &'static [&'static str],
    by_hand: fn(&Data) -> Vec<&str>,
}

const JOINS: [Join; 3] = [
    Join {
        name: "services",
        subject: "Service",
        queried: &["EndpointSlice", "Pod"],
        by_hand: hand::services,
    },
    Join {
        name: "nodes",
        subject: "Node",
        queried: &["Pod"],
        by_hand: hand::nodes,
    },
    Join {
        name: "owners",
        subject: "Pod",
        queried: &["ReplicaSet", "Deployment"],
        by_hand: hand::owners,
    },
];

fn main() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    pool.use_current_thread().build_global().unwrap();
    let args = std::env::args().skip(1);
    let wanted: Vec<_> = args.filter(|arg| !arg.starts_with('-')).collect();

    println!(
        "join      subjects     Pods  namespaces  findings  lists       ms  ns/Pod  by hand, ms  ratio"
    );
    for join in &JOINS {
        if wanted.is_empty() || wanted.iter().any(|name| name == join.name) {
            for (services, namespaces) in SIZES {
                join.measure(services, namespaces);
            }
        }
    }
}

impl Join {
    fn measure(&self, services: usize, namespaces: usize) {
        let packs = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/joins/packs");
        let config = Config::dangerously_unsigned([packs.join(self.name)]);
        let catalog = config.load_blocking().unwrap();
        let data = Data::new(services, namespaces);
        let objects = |kind: &&str| data.objects(kind, catalog.projection());
        let subjects = objects(&self.subject);
        let reader = Counting {
            snapshot: self.queried.iter().flat_map(objects).collect(),
            calls: AtomicUsize::new(0),
        };
        let examine = || {
            let report = catalog.examine(&subjects, &reader, SystemTime::now());
            report.now_or_never().unwrap()
        };

        let report = examine();
        let lists = reader.calls.load(Ordering::Relaxed);
        assert_eq!((report.errors(), report.skipped()), (&[][..], &[][..]));
        let mut found = Vec::from_iter(report.findings().iter().map(|it| it.object().name()));
        let mut expected = (self.by_hand)(&data);
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected);
        assert!(
            !found.is_empty(),
            "nothing is at fault, so nothing was compared"
        );

        // They take turns, so that a slow spell falls on both alike.
        let (mut ours, mut theirs) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..SAMPLES {
            ours = ours.min(milliseconds(examine));
            theirs = theirs.min(milliseconds(|| (self.by_hand)(&data)));
        }
        let pods = services * PODS_PER_SERVICE;
        println!(
            "{:8} {:9} {pods:8} {namespaces:11} {:9} {lists:6} {ours:8.1} {:7.0} {theirs:12.1} {:6.1}",
            self.name,
            subjects.len(),
            found.len(),
            ours * 1e6 / pods as f64,
            ours / theirs,
        );
    }
}

/// Each call would be one list from a cluster.
struct Counting {
    snapshot: Snapshot,
    calls: AtomicUsize,
}

impl Reader for Counting {
    async fn objects(&self, request: &ObjectsRequest) -> Answer<Vec<Object>> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        self.snapshot.objects(request).await
    }
}

/// Processor time where Linux tells it, which other programs do not inflate, and else the clock's.
fn milliseconds<T>(run: impl FnOnce() -> T) -> f64 {
    let on_processor = || {
        // Yielding brings the count up to date.
        std::thread::yield_now();
        let counts = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
        let nanoseconds = counts.split(' ').next()?.parse().ok();
        nanoseconds.filter(|it| *it > 0).map(Duration::from_nanos)
    };
    let (before, start) = (on_processor(), Instant::now());
    drop(black_box(run()));
    let elapsed = start.elapsed();
    let spent = on_processor().zip(before).map(|(to, from)| to - from);
    spent.unwrap_or(elapsed).as_secs_f64() * 1e3
}
