//! Counts a rule's work through the `metrics` facade.

use metrics::{Counter, counter};

/// Registered when the catalog is built, so that counting looks nothing up.
#[derive(Debug)]
pub(super) struct Meters {
    evaluations: Counter,
    cost: Counter,
    pub(super) errors: Counter,
}

impl Meters {
    pub(super) fn new(id: &str) -> Self {
        let (pack, rule) = id.split_once('/').unwrap_or_default();
        let labels = [("pack", pack.to_owned()), ("rule", rule.to_owned())];
        Self {
            evaluations: counter!("celpack_rule_evaluations_total", &labels),
            cost: counter!("celpack_rule_cost_total", &labels),
            errors: counter!("celpack_rule_errors_total", &labels),
        }
    }

    #[inline]
    pub(super) fn evaluated(&self, cost: u64) {
        self.evaluations.increment(1);
        self.cost.increment(cost);
    }
}
