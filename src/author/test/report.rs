//! The outcome of a pack's tests.

use crate::Error;
use crate::author::Review;

/// The outcome of a pack's tests.
#[derive(Clone, Debug)]
pub struct TestReport {
    pub(super) pack: String,
    pub(super) has_tests: bool,
    /// Each `Test`, and each `Redaction`'s examples.
    pub(super) written: Vec<Case>,
    /// What is demanded of each rule.
    pub(super) rules: Vec<Case>,
}

/// One thing that passes or fails.
#[derive(Clone, Debug)]
pub struct Case {
    /// A test's name, `redaction NAME` or `rule NAME`.
    pub name: String,
    /// Empty if it passed.
    pub failures: Vec<Error>,
}

impl TestReport {
    /// A pack with no `Test` is not held to testing each rule, but is to its own examples.
    pub(in crate::author) fn add_to(self, review: &mut Review) {
        let rules = self.rules.into_iter().filter(|_| self.has_tests);
        for Case { name, failures } in self.written.into_iter().chain(rules) {
            for failure in failures {
                review.error(failure.context(format_args!("test `{name}`")));
            }
        }
        if !self.has_tests {
            review.warn(Error::invalid(format!(
                "the pack `{}` has no tests",
                self.pack
            )));
        }
    }

    /// Every case, passed or failed.
    pub fn cases(&self) -> impl Iterator<Item = &Case> + Clone {
        self.written.iter().chain(&self.rules)
    }

    /// The pack's name.
    pub fn pack(&self) -> &str {
        &self.pack
    }
}

/// As `celpack test -o json` prints it.
impl serde::Serialize for TestReport {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde_json::json;

        let cases = self.cases().map(|case| {
            let failures = crate::author::review::entries(&case.failures);
            json!({"name": case.name, "failures": failures})
        });
        json!({"name": self.pack, "cases": Vec::from_iter(cases)}).serialize(serializer)
    }
}
