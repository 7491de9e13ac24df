//! What surrounds an evaluation: the facts, the time, and what the pack may see.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Allowance;
use crate::Error;
use crate::base::redact::Redactor;
use crate::engine::query::rationed::Asker;
use crate::engine::query::topic::Term;
use crate::engine::query::{Answer, Facts, Need, Resource, Table, Topic};
use crate::language::cel::Limits;

/// Something that a pack may read only if the admin grants it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Access {
    /// Containers' logs.
    Logs,
    /// Secrets, without their values.
    SecretMetadata,
    /// Objects outside the namespace of the object that a rule looks at.
    OtherNamespaces,
}

impl Access {
    pub(crate) const ALL: [Self; 3] = [Self::Logs, Self::SecretMetadata, Self::OtherNamespaces];
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What one pack's rules may see, do and say.
#[derive(Debug)]
pub(crate) struct Permissions {
    pub(crate) pack: Asker,
    /// Among the catalog's packs.
    pub(crate) position: usize,
    pub(crate) allowance: Allowance,
    /// Whether the pack is part of the program, so that every pack may rely on its findings.
    pub(crate) is_builtin: bool,
    pub(crate) grants: Vec<Access>,
    pub(crate) limits: Limits,
    pub(crate) redactor: Redactor,
    /// Namespaces in which nothing is looked at or changed.
    pub(crate) excluded: Arc<BTreeSet<String>>,
}

impl Permissions {
    pub(crate) fn excludes(&self, namespace: Option<&str>) -> bool {
        namespace.is_some_and(|name| self.excluded.contains(name))
    }

    pub(crate) fn require(&self, access: Access) -> Result<(), Stop> {
        if self.grants.contains(&access) {
            Ok(())
        } else {
            Err(Stop::Skipped(format!("the pack has no `{access}` grant")))
        }
    }
}

/// Why an evaluation gave no value.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// The world has recorded a need. Evaluate again when it is answered.
    Waiting,
    /// There is no such source.
    Skipped(String),
    /// The source failed.
    Blind(Error),
    /// The expression failed. The text is not yet redacted.
    Fault(String),
    /// The budget is spent, so nothing more can be evaluated with it.
    Exhausted(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("a query has not been answered"),
            Self::Skipped(why) | Self::Fault(why) | Self::Exhausted(why) => f.write_str(why),
            Self::Blind(error) => error.fmt(f),
        }
    }
}

/// The facts and the time for the evaluations of one object, and a record of what they looked at.
#[derive(Debug)]
pub(crate) struct Surroundings<'a> {
    /// `None` where there is no reader to ask.
    facts: Option<&'a Facts>,
    now: SystemTime,
    needs: RefCell<Vec<Need>>,
    /// Kept only for a watcher.
    topics: Option<RefCell<Vec<Topic>>>,
    timed: Cell<bool>,
    /// Whether the caller discards its results if there are needs.
    is_retried: bool,
    puts_off_findings: bool,
    stops: Cell<usize>,
}

/// What evaluations looked at.
#[derive(Debug, Default)]
pub(crate) struct Dependencies {
    /// With any of these, the results are incomplete.
    pub(crate) needs: Vec<Need>,
    pub(crate) topics: Vec<Topic>,
    /// Whether they read the time, metrics or logs, which change with no watch event.
    pub(crate) timed: bool,
}

impl<'a> Surroundings<'a> {
    pub(crate) fn new(facts: Option<&'a Facts>, now: SystemTime) -> Self {
        Self {
            facts,
            now,
            needs: RefCell::default(),
            topics: None,
            timed: Cell::new(false),
            is_retried: false,
            puts_off_findings: false,
            stops: Cell::new(0),
        }
    }

    pub(crate) fn recording_topics(mut self) -> Self {
        self.topics = Some(RefCell::default());
        self
    }

    /// For evaluations that are repeated, and their results discarded, if they have needs.
    pub(crate) fn until_answered(mut self) -> Self {
        self.is_retried = true;
        self
    }

    /// For evaluations that need not learn what their findings and diagnoses will ask for.
    pub(crate) fn putting_off_findings(mut self) -> Self {
        self.puts_off_findings = true;
        self
    }

    /// Whether a finding is left to the next evaluation, since this one's results will be discarded.
    pub(in crate::engine) fn puts_off_finding(&self) -> bool {
        let is_put_off = self.puts_off_findings && self.is_moot();
        self.stops.update(|stops| stops + usize::from(is_put_off));
        is_put_off
    }

    /// How often an evaluation has stopped for a need, or put off a finding, so far.
    pub(crate) fn stops(&self) -> usize {
        self.stops.get()
    }

    /// Whether the results will be discarded, so that only further needs are worth finding.
    pub(crate) fn is_moot(&self) -> bool {
        self.is_retried && !self.needs.borrow().is_empty()
    }

    pub(crate) fn finish(self) -> Dependencies {
        let mut topics = self.topics.unwrap_or_default().into_inner();
        topics.sort_unstable();
        topics.dedup();
        Dependencies {
            needs: self.needs.into_inner(),
            topics,
            timed: self.timed.get(),
        }
    }

    pub(crate) fn now(&self) -> SystemTime {
        self.now
    }

    /// The time, for a result that depends on it.
    pub(in crate::engine) fn read_clock(&self) -> SystemTime {
        self.timed.set(true);
        self.now
    }

    pub(in crate::engine) fn facts(&self) -> Result<&'a Facts, Stop> {
        let why = || Stop::Skipped("the rule needs a query, and there is no reader".to_owned());
        self.facts.ok_or_else(why)
    }

    /// The objects of one kind, among which the caller will look for those with any of `keys`.
    pub(in crate::engine) fn table<'k>(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        keys: impl IntoIterator<Item = Term<'k>>,
    ) -> Result<&'a Table, Stop> {
        self.subscribe(resource, namespace, keys);
        let need = || Need::Objects(resource.clone(), namespace.map(str::to_owned));
        self.open(|facts| facts.table(resource, namespace), need)
    }

    /// Tells a watcher that the result depends on the objects with any of `keys`.
    pub(in crate::engine) fn subscribe<'k>(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        keys: impl IntoIterator<Item = Term<'k>>,
    ) {
        if let Some(topics) = &self.topics {
            let keys = keys
                .into_iter()
                .map(|key| Topic::new(resource, namespace, key));
            topics
                .borrow_mut()
                .extend(keys.chain([Topic::of_kind(resource)]));
        }
    }

    /// Every object that waits keeps its needs, and its rules often have the same few.
    fn note(&self, need: Need) {
        const FEW: usize = 4;

        self.stops.update(|stops| stops + 1);
        let mut needs = self.needs.borrow_mut();
        if needs.len() >= FEW {
            needs.push(need);
        } else if !needs.contains(&need) {
            needs.reserve_exact(1);
            needs.push(need);
        }
    }

    /// Looks an answer up. Where there is none, it records the need, and makes do with a watcher's
    /// last answer if it can, so that a finding does not change while its log is read again.
    pub(in crate::engine) fn open<T>(
        &self,
        find: impl Fn(&'a Facts) -> Option<&'a Answer<T>>,
        need: impl FnOnce() -> Need,
    ) -> Result<&'a T, Stop> {
        let facts = self.facts()?;
        let answer = find(facts).or_else(|| {
            self.note(need());
            find(facts.outdated()?)
        });
        match answer {
            Some(Answer::Found(found)) => Ok(found),
            Some(Answer::Unavailable(why)) => Err(Stop::Skipped(why.clone())),
            Some(Answer::Failed(error)) => Err(Stop::Blind(error.clone())),
            None => Err(Stop::Waiting),
        }
    }
}
