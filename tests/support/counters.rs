//! A recorder of the library's counters.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, SharedString, Unit};

#[derive(Default)]
pub(crate) struct Counters(Mutex<BTreeMap<String, Arc<AtomicU64>>>, AtomicU64);

impl Counters {
    /// How often any counter has been registered, anew or again.
    pub(crate) fn registrations(&self) -> u64 {
        self.1.load(Ordering::Relaxed)
    }

    #[track_caller]
    pub(crate) fn get(&self, name: &str, labels: &str) -> u64 {
        let (all, key) = (
            self.0.lock().unwrap(),
            format!("celpack_{name}_total {labels}"),
        );
        let counter = all
            .get(&key)
            .unwrap_or_else(|| panic!("no `{key}` in {all:#?}"));
        counter.load(Ordering::Relaxed)
    }
}

impl metrics::Recorder for Counters {
    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        self.1.fetch_add(1, Ordering::Relaxed);
        let labels = key
            .labels()
            .map(|it| format!(" {}={}", it.key(), it.value()));
        let key = format!("{}{}", key.name(), String::from_iter(labels));
        Counter::from_arc(self.0.lock().unwrap().entry(key).or_default().clone())
    }

    fn register_gauge(&self, _: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::noop()
    }

    fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::noop()
    }

    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
}
