//! The strings in which an object differs from its [template](super::template).

use std::cell::Cell;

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

    fn iter(self) -> impl Iterator<Item = Slot> {
        let words = self.0.into_iter().zip([0, 64, 128, 192]);
        words.flat_map(|(mut word, first)| {
            std::iter::from_fn(move || {
                let lowest = (word != 0).then(|| word.trailing_zeros() as Slot)?;
                word &= word - 1;
                Some(first + lowest)
            })
        })
    }

    #[inline]
    fn count_before(&self, slot: Slot) -> usize {
        let (index, bit) = position(slot);
        let last = self.0.get(index).map_or(0, |word| word & (bit - 1));
        let words = self.0.iter().copied().take(index).chain([last]);
        words.map(|word| word.count_ones() as usize).sum()
    }
}

#[inline]
fn position(slot: Slot) -> (usize, u64) {
    (usize::from(slot / 64), 1 << (slot % 64))
}

#[derive(Clone, Debug, Default)]
pub(super) struct Edits {
    pub(super) slots: Slots,
    /// The [offsets](offset_digits) at which the strings start, that of their end, and the strings.
    /// In one allocation, a read misses the cache once less.
    packed: Box<str>,
}

impl Edits {
    /// As [`Self::get`], but the string counts as read.
    #[inline(never)]
    pub(super) fn read(&self, slot: Slot) -> Option<&str> {
        let (index, bit) = position(slot);
        READ.with(|words| {
            if let Some(word) = words.get(index) {
                word.set(word.get() | bit);
            }
        });
        self.get(slot)
    }

    /// The string in `slot`, if it differs from the template's.
    #[inline]
    pub(super) fn get(&self, slot: Slot) -> Option<&str> {
        if !self.slots.contains(slot) {
            return None;
        }
        self.at(self.slots.count_before(slot))
    }

    #[inline]
    fn at(&self, position: usize) -> Option<&str> {
        let (offsets, _) = self.packed.as_bytes().as_chunks();
        let [start, end] = offsets.get(position..)?.first_chunk()?;
        self.packed.get(offset(*start)..offset(*end))
    }

    /// Without the strings that are not in `kept`.
    pub(super) fn within(self, kept: &Slots, draft: &mut Draft) -> Self {
        if self.slots.union(kept) == *kept {
            return self;
        }
        draft.clear();
        for (position, slot) in self.slots.iter().enumerate() {
            if let Some(text) = self.at(position).filter(|_| kept.contains(slot)) {
                draft.push(slot, text.as_bytes());
            }
        }
        draft.finish().unwrap_or(self)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.packed.len()
    }
}

/// An offset as two ASCII characters, so that it can stand in a `str`. It must be under 16 KiB.
fn offset_digits(offset: usize) -> Option<[u8; 2]> {
    (offset < 128 * 128).then_some([(offset / 128) as u8, (offset % 128) as u8])
}

#[inline]
fn offset([high, low]: [u8; 2]) -> usize {
    usize::from(high) * 128 + usize::from(low)
}

/// Edits in the making.
#[derive(Default)]
pub(super) struct Draft {
    slots: Slots,
    starts: Vec<usize>,
    text: Vec<u8>,
}

impl Draft {
    pub(super) fn clear(&mut self) {
        self.slots = Slots::default();
        self.starts.clear();
        self.text.clear();
    }

    /// Slots must come in their order.
    #[inline]
    pub(super) fn push(&mut self, slot: Slot, utf8: &[u8]) {
        self.starts.push(self.text.len());
        self.text.extend_from_slice(utf8);
        self.slots.insert(slot);
    }

    /// Fails if the text is too long, or is not UTF-8.
    pub(super) fn finish(&self) -> Option<Edits> {
        let head = 2 * (self.starts.len() + 1);
        let mut packed = Vec::with_capacity(head + self.text.len());
        for start in self.starts.iter().chain([&self.text.len()]) {
            packed.extend(offset_digits(head + start)?);
        }
        packed.extend_from_slice(&self.text);
        Some(Edits {
            slots: self.slots,
            packed: String::from_utf8(packed).ok()?.into(),
        })
    }
}
