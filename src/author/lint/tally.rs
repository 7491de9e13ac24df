//! Weighs what was found in each scope of an expression that has several.
//!
//! A diagnosis runs for each detection that it explains, and a query for each rule that uses it.
//! As with a rule over several kinds, only what is wrong for all of them is an error.

use std::collections::{BTreeMap, HashMap};

use crate::author::Review;
use crate::engine::scope::locate;
use crate::language::cel::Issue;
use crate::language::cel::check::Gravity;
use crate::supply::pack::Cel;

/// Expressions by their address, since two may have the same text.
#[derive(Default)]
pub(super) struct Tally<'a>(HashMap<*const Cel, Expression<'a>>);

struct Expression<'a> {
    text: &'a Cel,
    checks: usize,
    /// By the start and end of the span, and by whether it is a mere warning.
    objections: BTreeMap<(usize, usize, bool), Objection>,
}

struct Objection {
    issue: Issue,
    gravity: Gravity,
    /// The first scope to raise it.
    scope: String,
    count: usize,
}

impl<'a> Tally<'a> {
    /// Records that `text` was checked once more.
    pub(super) fn count(&mut self, text: &'a Cel) {
        let expression = self.0.entry(text).or_insert_with(|| Expression {
            text,
            checks: 0,
            objections: BTreeMap::new(),
        });
        expression.checks += 1;
    }

    pub(super) fn has_counted(&self, text: &Cel) -> bool {
        self.0.contains_key(&std::ptr::from_ref(text))
    }

    pub(super) fn object(&mut self, text: &Cel, scope: &str, issue: Issue, gravity: Gravity) {
        let Some(expression) = self.0.get_mut(&std::ptr::from_ref(text)) else {
            return;
        };
        let key = (
            issue.span.start,
            issue.span.end,
            gravity == Gravity::Doubtful,
        );
        let objection = expression
            .objections
            .entry(key)
            .or_insert_with(|| Objection {
                issue,
                gravity,
                scope: scope.to_owned(),
                count: 0,
            });
        objection.count += 1;
    }

    pub(super) fn settle(self, review: &mut Review) {
        for expression in self.0.into_values() {
            for objection in expression.objections.into_values() {
                let problem = locate(expression.text, objection.issue);
                match objection.gravity {
                    Gravity::Doubtful => review.warn(problem),
                    _ if objection.count >= expression.checks => review.error(problem),
                    Gravity::Wrong => {
                        review.warn(
                            problem.with_note(format!("where it serves `{}`", objection.scope)),
                        );
                    }
                    Gravity::Futile => {}
                }
            }
        }
    }
}
