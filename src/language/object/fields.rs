//! Which parts of a value to keep.

use std::mem;
use std::sync::Arc;

use super::key::Key;
use super::mask;
use super::names::Names;

/// A tree of the fields to keep. The default keeps a value's type and, of a scalar, its content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fields(Keep);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Keep {
    /// These entries of a map, sorted. If there are any, a list keeps its bare elements, since
    /// `'a' in x` does not say which of the two `x` is.
    Named(Names<Fields>),
    /// This much of every element of a list, or of every entry of a map.
    Each(Box<Fields>),
    All,
}

/// One step from a value to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Field(String),
    /// Any element of a list, or any value of a map.
    Each,
}

impl Step {
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Field(name) => Some(name),
            Self::Each => None,
        }
    }
}

static BARE: Fields = Fields(Keep::Named(Names::EMPTY));

impl Fields {
    pub(crate) const fn all() -> Self {
        Self(Keep::All)
    }

    /// What every object keeps.
    pub(crate) fn identity() -> Self {
        let mut fields = Self::default();
        fields.add(&["apiVersion"]);
        fields.add(&["kind"]);
        for name in ["name", "namespace", "uid", "generation", "ownerReferences"] {
            fields.add(&["metadata", name]);
        }
        fields
    }

    /// Keeps `inner` of whatever lies one step further.
    pub(crate) fn under(step: &Step, inner: Self) -> Self {
        match step {
            Step::Field(name) => Self::named(name, inner),
            Step::Each => Self(Keep::Each(Box::new(inner))),
        }
    }

    fn named(name: &str, inner: Self) -> Self {
        let mut fields = Self(Keep::Named(Names::one(Key::new(name), inner)));
        if let Some(sibling) = mask::deciding_sibling(name) {
            fields.merge(&Self::named(sibling, Self::default()));
        }
        fields
    }

    /// Also keeps all that lies under a chain of keys, in which `*` is any element or entry.
    pub(crate) fn add(&mut self, path: &[&str]) {
        let under = |inner, &name: &&str| match name {
            "*" => Self::under(&Step::Each, inner),
            _ => Self::named(name, inner),
        };
        self.merge(&path.iter().rfold(Self::all(), under));
    }

    /// As [`Self::merge`], with no copy of what only `other` keeps.
    pub(crate) fn union(mut self, other: Self) -> Self {
        match (&mut self.0, other.0) {
            (Keep::Named(named), Keep::Named(others)) => named.absorb(others, Self::merge),
            (_, other) => self.merge(&Self(other)),
        }
        self
    }

    /// Also keeps what `other` keeps.
    ///
    /// Where names meet "each", they are folded into it. That keeps a little more than was asked,
    /// but the exact union can grow exponentially.
    pub(crate) fn merge(&mut self, other: &Self) {
        match (&mut self.0, &other.0) {
            (Keep::All, _) => {}
            (_, Keep::All) => *self = Self::all(),
            (Keep::Each(each), Keep::Each(other)) => each.merge(other),
            (Keep::Each(each), Keep::Named(named)) => {
                named
                    .entries()
                    .iter()
                    .for_each(|(_, inner)| each.merge(inner));
            }
            (Keep::Named(_), Keep::Each(_)) => {
                let named = mem::replace(self, other.clone());
                self.merge(&named);
            }
            (Keep::Named(named), Keep::Named(others)) => {
                for (key, other) in others.entries() {
                    named.merge(key, other, Self::merge);
                }
            }
        }
    }

    /// Whether this keeps all that `other` does.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Keep::All, _) => true,
            (_, Keep::All) | (Keep::Named(_), Keep::Each(_)) => false,
            (Keep::Each(each), Keep::Each(other)) => each.covers(other),
            (_, Keep::Named(others)) => others.entries().iter().all(|(key, other)| {
                let kept = self.of_entry(key.as_str().as_bytes());
                kept.is_some_and(|(_, inner)| inner.covers(other))
            }),
        }
    }

    /// The kept fields as sorted dotted paths, with `*` for "each". A path that is kept whole ends
    /// there, so all of an object is the one empty path.
    pub(crate) fn paths(&self) -> Vec<String> {
        let under = |name: &str, inner: &Self| -> Vec<String> {
            let join = |rest: String| {
                if rest.is_empty() {
                    name.to_owned()
                } else {
                    format!("{name}.{rest}")
                }
            };
            inner.paths().into_iter().map(join).collect()
        };
        match &self.0 {
            Keep::Named(named) if !named.entries().is_empty() => (named.entries().iter())
                .flat_map(|(key, inner)| under(key.as_str(), inner))
                .collect(),
            Keep::Each(inner) => under("*", inner),
            _ => vec![String::new()],
        }
    }

    /// What to keep of a list's elements, if they are kept.
    #[inline]
    pub(super) fn of_elements(&self) -> Option<&Self> {
        match &self.0 {
            Keep::All => Some(self),
            Keep::Each(inner) => Some(inner),
            Keep::Named(named) => (!named.entries().is_empty()).then_some(&BARE),
        }
    }

    /// What to keep of a map's entry, if it is kept, and its key if that is already prepared.
    #[inline(always)]
    pub(super) fn of_entry(&self, key: &[u8]) -> Option<(Option<&Key>, &Self)> {
        match &self.0 {
            Keep::All => Some((None, self)),
            Keep::Each(inner) => Some((None, inner)),
            Keep::Named(named) => named.get(key).map(|(key, inner)| (Some(key), inner)),
        }
    }

    /// Prepares for building many objects.
    pub(super) fn indexed(mut self) -> Arc<Self> {
        self.index();
        Arc::new(self)
    }

    fn index(&mut self) {
        match &mut self.0 {
            Keep::All => {}
            Keep::Each(inner) => inner.index(),
            Keep::Named(named) => {
                named.index();
                named.values_mut().for_each(Self::index);
            }
        }
    }
}

impl Default for Fields {
    fn default() -> Self {
        BARE.clone()
    }
}
