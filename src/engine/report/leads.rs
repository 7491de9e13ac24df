//! What evaluation leaves on a finding for the report to resolve. None of it is printed.

use std::hash::BuildHasher;
use std::sync::Arc;

use crate::base::time::Moment;
use crate::engine::query::{Identity, ObjectRef, identity_of};
use crate::language::object::Object;

/// What one `symptomOf` gave.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Link {
    pub(crate) objects: Vec<ObjectRef>,
    /// Empty for any reason.
    pub(crate) reasons: Arc<[Arc<str>]>,
}

impl Link {
    pub(super) fn accepts(&self, reason: &str) -> bool {
        self.reasons.is_empty() || self.reasons.iter().any(|it| **it == *reason)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Leads {
    /// The detection's own `symptomOf`.
    pub(crate) link: Option<Link>,
    /// The rules whose `symptomOf` could not be evaluated.
    pub(crate) undecided_links: Vec<String>,
    /// Its `since`, else when its object was created.
    pub(crate) began: Option<Moment>,
    pub(crate) is_builtin: bool,
    /// Whether its object was examined only because a link names it.
    pub(crate) is_outside: bool,
    /// Whether it opens before its `for` has run out.
    pub(crate) opens_early: bool,
    /// For one that has opened early, when its `for` runs out.
    pub(crate) early_until: Option<Moment>,
    /// Whether its rule has a `keepFiringFor`.
    pub(crate) keeps_firing: bool,
    /// For one that only `keepFiringFor` holds open, since when it has been clear.
    pub(crate) clear_since: Option<Moment>,
    /// Whether it comes from a stored memory, and so has no evidence and no diagnoses.
    pub(crate) is_recalled: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DiagnosisLeads {
    pub(crate) link: Option<Link>,
    /// Those under `unless` that replace this one if their own link finds a root.
    pub(crate) rivals: Vec<String>,
    pub(crate) is_replaced: bool,
    /// Whether the culprit is another object that could be a cause, and not an owner.
    pub(crate) follows_culprit: bool,
    /// Which of its `cases` holds.
    pub(crate) row: usize,
}

/// A detection, as far as a link needs to know it.
#[derive(Debug, PartialEq)]
pub(crate) struct Origin {
    pub(crate) rule: String,
    pub(crate) reason: Arc<str>,
    pub(crate) is_builtin: bool,
}

/// An object that may have a finding which could not be seen.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Undecided {
    /// A hash, since a missing source can leave one for every Pod. A collision only withholds a plan.
    /// `None` stands for every object.
    pub(super) object: Option<u64>,
    /// The detection that gave no answer, or `None` if the object was not examined at all.
    pub(super) origin: Option<Arc<Origin>>,
}

impl Undecided {
    /// For when it is not known which objects were missed.
    pub(crate) const EVERYTHING: Self = Self {
        object: None,
        origin: None,
    };

    pub(crate) fn of_rule(object: &Object, origin: &Arc<Origin>) -> Self {
        Self {
            origin: Some(Arc::clone(origin)),
            ..Self::wholly(identity_of(object))
        }
    }

    pub(crate) fn wholly(object: Identity<'_>) -> Self {
        Self {
            object: Some(foldhash::quality::FixedState::default().hash_one(object)),
            origin: None,
        }
    }
}

/// What `--for` and `-l` need to know of an object, which a scan does not keep.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    pub(crate) object: ObjectRef,
    /// Its own controller.
    pub(crate) owner: Option<ObjectRef>,
    /// Whether the selector matches it.
    pub(crate) is_labelled: bool,
}

/// The pack of a `pack/name`.
pub(crate) fn pack_of(id: &str) -> &str {
    id.split_once('/').map_or(id, |(pack, _)| pack)
}
