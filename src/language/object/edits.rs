//! The strings in which an object differs from its [template](super::template).

use std::cell::Cell;
use std::ops::Range;

/// The number of a string that may differ between the objects of one template.
pub(super) type Slot = u8;

/// Stands for every string that may not.
pub(super) const NO_SLOT: Slot = 0;

thread_local! {
    /// The evaluator reads through shared references, and has no other place to note this.
    static READ: [Cell<u64>; 4] = const { [const { Cell::new(0) }; 4] };
}

/// Some of a template's strings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slots([u64; 4]);

impl Slots {
    /// The strings that `work` reads, on this thread, of objects that have a template.
    pub(crate) fn read_by(work: impl FnOnce()) -> Self {
        READ.with(|words| words.iter().for_each(|word| word.set(0)));
        work();
        READ.with(|words| Self(words.each_ref().map(Cell::get)))
    }

    #[inline]
    pub(crate) fn is_disjoint(&self, other: &Self) -> bool {
        (self.0.iter().zip(&other.0)).all(|(ours, theirs)| ours & theirs == 0)
    }

    #[inline]
    pub(super) fn contains(&self, slot: Slot) -> bool {
        let (index, bit) = position(slot);
        self.0.get(index).is_some_and(|word| word & bit != 0)
    }

    #[inline]
    pub(super) fn insert(&mut self, slot: Slot) {
        let (index, bit) = position(slot);
        if let Some(word) = self.0.get_mut(index) {
            *word |= bit;
        }
    }

    pub(crate) fn union(mut self, other: &Self) -> Self {
        (self.0.iter_mut().zip(&other.0)).for_each(|(ours, theirs)| *ours |= theirs);
        self
    }

    fn intersection(mut self, other: &Self) -> Self {
        (self.0.iter_mut().zip(&other.0)).for_each(|(ours, theirs)| *ours &= theirs);
        self
    }

    #[inline]
    fn count_before(&self, slot: Slot) -> usize {
        let (index, bit) = position(slot);
        let last = self.0.get(index).map_or(0, |word| word & (bit - 1));
        let words = self.0.iter().copied().take(index).chain([last]);
        words.map(|word| word.count_ones() as usize).sum()
    }

    fn iter(&self) -> impl Iterator<Item = Slot> {
        self.0
            .into_iter()
            .zip([0, 64, 128, 192])
            .flat_map(|(mut word, first)| {
                std::iter::from_fn(move || {
                    let lowest = (word != 0).then(|| word.trailing_zeros() as Slot)?;
                    word &= word - 1;
                    Some(first + lowest)
                })
            })
    }
}

#[inline]
fn position(slot: Slot) -> (usize, u64) {
    (usize::from(slot / 64), 1 << (slot % 64))
}

#[derive(Clone, Debug, Default)]
pub(super) struct Edits {
    pub(super) slots: Slots,
    /// Where the text of each slot ends, in their order. Templates are small enough for that.
    ends: Box<[u16]>,
    pub(super) text: Box<str>,
}

impl Edits {
    /// The string in `slot`, if it differs from the template's. Either way, it counts as read.
    #[inline(never)]
    pub(super) fn read(&self, slot: Slot) -> Option<&str> {
        let (index, bit) = position(slot);
        READ.with(|words| {
            if let Some(word) = words.get(index) {
                word.set(word.get() | bit);
            }
        });
        self.text.get(self.range(slot)?)
    }

    #[inline]
    pub(super) fn range(&self, slot: Slot) -> Option<Range<usize>> {
        if !self.slots.contains(slot) {
            return None;
        }
        self.range_at(self.slots.count_before(slot))
    }

    #[inline]
    fn range_at(&self, position: usize) -> Option<Range<usize>> {
        let start = position.checked_sub(1).and_then(|it| self.ends.get(it));
        Some(start.map_or(0, |it| usize::from(*it))..usize::from(*self.ends.get(position)?))
    }

    /// A copy with only the strings in `kept`.
    pub(super) fn within(&self, kept: &Slots) -> Self {
        let slots = self.slots.intersection(kept);
        if slots == self.slots {
            return self.clone();
        }
        let strings = || {
            let positions = self.slots.iter().enumerate();
            let positions = positions.filter(|(_, slot)| kept.contains(*slot));
            positions.filter_map(|(position, _)| self.text.get(self.range_at(position)?))
        };
        let mut text = String::with_capacity(strings().map(str::len).sum());
        let mut ends = Vec::with_capacity(slots.iter().count());
        for string in strings() {
            text.push_str(string);
            ends.push(text.len() as u16);
        }
        Self {
            slots,
            ends: ends.into(),
            text: text.into(),
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.ends) + self.text.len()
    }
}

/// Edits in the making.
#[derive(Default)]
pub(super) struct Draft {
    slots: Slots,
    ends: Vec<u16>,
    text: Vec<u8>,
}

impl Draft {
    pub(super) fn clear(&mut self) {
        self.slots = Slots::default();
        self.ends.clear();
        self.text.clear();
    }

    /// Slots must come in their order. Fails if the text grows too long.
    #[inline]
    pub(super) fn push(&mut self, slot: Slot, utf8: &[u8]) -> Option<()> {
        self.text.extend_from_slice(utf8);
        self.ends.push(self.text.len().try_into().ok()?);
        self.slots.insert(slot);
        Some(())
    }

    pub(super) fn finish(&self) -> Option<Edits> {
        Some(Edits {
            slots: self.slots,
            ends: self.ends.as_slice().into(),
            text: str::from_utf8(&self.text).ok()?.into(),
        })
    }
}
