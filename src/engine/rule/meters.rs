//! Counts a rule's work through the `metrics` facade.

use std::sync::OnceLock;
use std::time::Instant;

use metrics::{Counter, counter};

use crate::engine::scope::Usage;

/// Registered when the catalog is built, so that counting looks nothing up.
#[derive(Debug)]
pub(super) struct Meters {
    labels: [(&'static str, String); 2],
    evaluations: Counter,
    cost: Counter,
    pub(super) errors: Counter,
    /// Time, findings and bytes, for a catalog that is profiled. A clock costs as much as a rule.
    profile: OnceLock<[Counter; 3]>,
}

impl Meters {
    pub(super) fn new(id: &str) -> Self {
        let (pack, rule) = id.split_once('/').unwrap_or_default();
        let labels = [("pack", pack.to_owned()), ("rule", rule.to_owned())];
        Self {
            evaluations: counter!("celpack_rule_evaluations_total", &labels),
            cost: counter!("celpack_rule_cost_total", &labels),
            errors: counter!("celpack_rule_errors_total", &labels),
            profile: OnceLock::new(),
            labels,
        }
    }

    /// `begun` is given if the catalog is profiled.
    #[inline]
    pub(super) fn evaluated(&self, usage: Usage, begun: Option<Instant>) {
        self.evaluations.increment(1);
        self.cost.increment(usage.cost);
        if let Some(begun) = begun {
            self.add_to_profile(usage, begun);
        }
    }

    #[cold]
    fn add_to_profile(&self, usage: Usage, begun: Instant) {
        let elapsed = begun.elapsed().as_nanos().try_into().unwrap_or(u64::MAX);
        let [time, findings, bytes] = self.profile.get_or_init(|| {
            [
                counter!("celpack_rule_nanoseconds_total", &self.labels),
                counter!("celpack_rule_findings_total", &self.labels),
                counter!("celpack_rule_bytes_total", &self.labels),
            ]
        });
        time.increment(elapsed);
        findings.increment(usage.findings);
        bytes.increment(usage.bytes);
    }
}
