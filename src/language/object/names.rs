//! The keys of a map that are kept, and how an entry finds its own among them.

use super::key::{self, Key};

const SLOTS: usize = 128;
const NONE: u8 = u8::MAX - 1;
/// More than one name falls in this slot.
const MANY: u8 = u8::MAX;

/// Values by name, in the order of the names.
#[derive(Clone, Debug)]
pub(super) struct Names<T> {
    entries: Vec<(Key, T)>,
    /// The position of the name in each slot. Every key of every object is looked up here, and a
    /// search would end in a mispredicted branch each time.
    slots: Option<Box<[u8; SLOTS]>>,
}

impl<T> Names<T> {
    pub(super) const EMPTY: Self = Self {
        entries: Vec::new(),
        slots: None,
    };

    pub(super) fn one(key: Key, value: T) -> Self {
        Self {
            entries: vec![(key, value)],
            slots: None,
        }
    }

    #[inline]
    pub(super) fn entries(&self) -> &[(Key, T)] {
        &self.entries
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().map(|(_, value)| value)
    }

    /// Adds `value`, or has `merge` add it to the one that is there.
    pub(super) fn merge(&mut self, key: &Key, value: &T, merge: impl Fn(&mut T, &T))
    where
        T: Clone,
    {
        match self.position(key.as_str().as_bytes()) {
            Ok(at) => (self.entries.get_mut(at).into_iter()).for_each(|(_, it)| merge(it, value)),
            Err(at) => {
                self.entries.insert(at, (key.clone(), value.clone()));
                self.slots = None;
            }
        }
    }

    /// As [`Self::merge`], for all of `others`.
    pub(super) fn absorb(&mut self, others: Self, merge: impl Fn(&mut T, &T)) {
        for (key, value) in others.entries {
            match self.position(key.as_str().as_bytes()) {
                Ok(at) => {
                    (self.entries.get_mut(at).into_iter()).for_each(|(_, it)| merge(it, &value))
                }
                Err(at) => self.entries.insert(at, (key, value)),
            }
        }
        self.slots = None;
    }

    /// Makes [`Self::get`] quick, until another name is added.
    pub(super) fn index(&mut self) {
        if self.entries.is_empty() || self.entries.len() > usize::from(NONE) {
            return;
        }
        let mut slots = Box::new([NONE; SLOTS]);
        for (at, (name, _)) in (0..).zip(&self.entries) {
            if let Some(slot) = slots.get_mut(slot(name.as_str().as_bytes())) {
                *slot = if *slot == NONE { at } else { MANY };
            }
        }
        self.slots = Some(slots);
    }

    #[inline(always)]
    pub(super) fn get(&self, name: &[u8]) -> Option<&(Key, T)> {
        match self.slots.as_ref().and_then(|slots| slots.get(slot(name))) {
            Some(&NONE) => None,
            Some(&MANY) | None => self.entries.get(self.position(name).ok()?),
            Some(&at) => (self.entries.get(usize::from(at)))
                .filter(|(key, _)| is_same(key.as_str().as_bytes(), name)),
        }
    }

    #[inline(never)]
    fn position(&self, name: &[u8]) -> Result<usize, usize> {
        (self.entries).binary_search_by(|(key, _)| key.as_str().as_bytes().cmp(name))
    }
}

impl<T: PartialEq> PartialEq for Names<T> {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl<T: Eq> Eq for Names<T> {}

#[inline(always)]
fn slot(name: &[u8]) -> usize {
    key::home(name) % SLOTS
}

/// `==`, with no call of `memcmp` for a name of the usual length.
#[inline(always)]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            4..=8 => same_ends::<4>(a, b),
            9..=16 => same_ends::<8>(a, b),
            _ => a == b,
        }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::base::generated::check;

    #[test]
    fn an_index_never_changes_what_is_found() {
        // Few letters, so that names share slots and differ in one byte.
        let letter = prop_oneof![7 => Just('a'), 1 => Just('b')];
        let name = vec(letter, 0..20).prop_map(String::from_iter);
        for count in [1, 5, 40, 254, 255, 600] {
            let cases = (vec(name.clone(), count * 4), vec(name.clone(), 500));
            check(2, cases, |(known, others)| {
                let mut names = Names::EMPTY;
                for name in &known {
                    if names.entries().len() < count {
                        names.merge(&Key::new(name), &(), |(), ()| {});
                    }
                }
                names.index();
                for wanted in known.iter().chain(&others) {
                    let expected = names.entries().iter().find(|it| it.0.as_str() == wanted);
                    assert_eq!(names.get(wanted.as_bytes()), expected, "{wanted}");
                }
            });
        }
    }
}
