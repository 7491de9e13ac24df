//! `scan --stats`: where the work goes, by pack and rule.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use celpack::Error;
use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, SharedString, Unit};

use crate::invalid;
use crate::output::{self, BOLD};

/// The library's counters that are shown, in the order of the columns.
const COUNTERS: [&str; 5] = [
    "celpack_rule_evaluations_total",
    "celpack_rule_cost_total",
    "celpack_rule_nanoseconds_total",
    "celpack_rule_findings_total",
    "celpack_rule_bytes_total",
];

type Row = [u64; COUNTERS.len()];
type Counters = [Arc<AtomicU64>; COUNTERS.len()];

/// Records those counters, by pack and rule.
#[derive(Clone, Default)]
pub(super) struct Stats(Arc<Mutex<BTreeMap<(String, String), Counters>>>);

impl Stats {
    /// A catalog registers its counters when it is built, so this must come first.
    pub(super) fn record() -> Result<Self, Error> {
        let stats = Self::default();
        metrics::set_global_recorder(stats.clone()).map_err(|error| invalid(error.to_string()))?;
        Ok(stats)
    }

    /// Prints the packs and their rules that ran, the costliest first, on standard error.
    pub(super) fn print(&self) {
        let mut packs = BTreeMap::<String, Vec<(String, Row)>>::new();
        for ((pack, rule), counters) in &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            let row = counters.each_ref().map(|it| it.load(Ordering::Relaxed));
            if row != Row::default() {
                packs
                    .entry(pack.clone())
                    .or_default()
                    .push((format!("  {pack}/{rule}"), row));
            }
        }
        let mut packs = Vec::from_iter(
            packs
                .into_iter()
                .map(|(name, rules)| (name, total(&rules), rules)),
        );
        packs.sort_by_key(|(_, [_, cost, ..], _)| Reverse(*cost));

        let names = packs
            .iter()
            .flat_map(|(.., rules)| rules)
            .map(|(name, _)| name.len());
        let width = names.max().unwrap_or_default();
        let line = |name: &str, [evaluations, cost, nanoseconds, findings, bytes]: Row| {
            let time = nanoseconds as f64 / 1e6;
            format!(
                "{name:<width$} {evaluations:>12} {cost:>13} {time:>9.1} {findings:>9} {bytes:>11}"
            )
        };
        output::remark(format!(
            "{BOLD}{:<width$} {:>12} {:>13} {:>9} {:>9} {:>11}{BOLD:#}",
            "RULE", "EVALUATIONS", "COST", "TIME (ms)", "FINDINGS", "BYTES"
        ));
        for (pack, total, mut rules) in packs {
            output::remark(format!("{BOLD}{}{BOLD:#}", line(&pack, total)));
            rules.sort_by_key(|(_, [_, cost, ..])| Reverse(*cost));
            for (rule, row) in rules {
                output::remark(line(&rule, row));
            }
        }
    }
}

fn total(rules: &[(String, Row)]) -> Row {
    std::array::from_fn(|column| rules.iter().filter_map(|(_, row)| row.get(column)).sum())
}

impl metrics::Recorder for Stats {
    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        let label = |name| Some(key.labels().find(|it| it.key() == name)?.value().to_owned());
        let column = COUNTERS.iter().position(|name| *name == key.name());
        let (Some(column), Some(pack), Some(rule)) = (column, label("pack"), label("rule")) else {
            return Counter::noop();
        };
        let mut rules = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match rules.entry((pack, rule)).or_default().get(column) {
            Some(counter) => Counter::from_arc(counter.clone()),
            None => Counter::noop(),
        }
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
