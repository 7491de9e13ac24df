//! Notes what a rule uses, and why it gave no result. This is the exit at which its messages are redacted.

use std::time::Instant;

use super::meters::Meters;
use crate::engine::report::{Failure, ObjectReport, Skipped};
use crate::engine::scope::{Permissions, Stop, Tally, Usage};
use crate::language::object::Object;

pub(crate) const MAX_MESSAGE_BYTES: usize = 1024;

/// The most errors that are reported for one object, which may have many items that all fail.
const MAX_ERRORS: usize = 64;

/// What running a rule costs before it evaluates anything.
pub(super) const RULE_COST: u64 = 10;

/// Where one rule's gaps on one object go.
pub(crate) struct Recorder<'r> {
    pub(super) rule: &'r str,
    pub(super) object: &'r Object,
    pub(super) permissions: &'r Permissions,
    pub(super) meters: &'r Meters,
    pub(super) results: &'r mut ObjectReport,
    pub(super) tally: &'r Tally<'r>,
    /// What the rule has given so far.
    pub(super) output: Usage,
    /// Set if the catalog is profiled.
    pub(super) begun: Option<Instant>,
}

impl Recorder<'_> {
    /// Records why the rule could not be evaluated.
    pub(super) fn stopped(&mut self, stop: &Stop) {
        let message = || {
            self.permissions
                .redactor
                .redact_within(&stop.to_string(), MAX_MESSAGE_BYTES)
        };
        match stop {
            Stop::Waiting => self.tally.waited(self.permissions),
            Stop::Skipped(_) if self.results.skipped.iter().any(|it| it.rule == self.rule) => {}
            Stop::Skipped(_) => self.results.skipped.push(Skipped {
                rule: self.rule.to_owned(),
                why: message(),
            }),
            Stop::Blind(_) | Stop::Fault(_) | Stop::Exhausted(_) => {
                let failure = Failure {
                    rule: Some(self.rule.to_owned()),
                    object: Some(self.object.into()),
                    of_source: matches!(stop, Stop::Blind(_)),
                    ..Failure::new(message())
                };
                self.meters.errors.increment(1);
                tracing::debug!(rule = self.rule, %failure, "a rule failed");
                let errors = &mut self.results.errors;
                let of_this_rule = errors.iter().filter(|it| it.rule == failure.rule).count();
                if of_this_rule < MAX_ERRORS && !errors.contains(&failure) {
                    let bytes = failure.bytes();
                    errors.push(failure);
                    self.gave(1, bytes);
                }
            }
        }
    }

    /// Charges the pack for findings or errors, and for the memory that they or a diagnosis take.
    pub(super) fn gave(&mut self, findings: u64, bytes: usize) {
        let bytes = bytes as u64;
        self.output.findings += findings;
        self.output.bytes += bytes;
        let usage = Usage {
            findings,
            bytes,
            ..Usage::NONE
        };
        self.tally.spend(self.permissions, usage);
    }

    /// Charges the pack for one evaluation.
    #[inline]
    pub(super) fn evaluated(self, cost: u64) {
        self.meters.evaluated(
            Usage {
                cost,
                ..self.output
            },
            self.begun,
        );
        let cost = cost.saturating_add(RULE_COST);
        self.tally.spend(
            self.permissions,
            Usage {
                cost,
                ..Usage::NONE
            },
        );
    }

    /// Unwraps a part that a result can do without. A missing source loses it silently.
    pub(super) fn optional<T>(&mut self, part: Result<Option<T>, Stop>) -> Option<T> {
        part.unwrap_or_else(|stop| {
            if !matches!(stop, Stop::Skipped(_)) {
                self.stopped(&stop);
            }
            None
        })
    }
}
