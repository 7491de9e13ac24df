//! Lists and maps, which either lie in an object or were built by the evaluation.

use std::cmp::Ordering;

use super::Value;
use crate::language::cel::{Context, Evaluation, Halt};
use crate::language::object::{Cursor, Key};

// The second reference in each `Built` keeps a `Value` to three words.

#[derive(Clone, Copy)]
pub(crate) enum List<'a> {
    Stored(Cursor<'a>),
    Built(&'a &'a [Value<'a>]),
}

/// Its entries are in key order: booleans, then numbers, then strings.
#[derive(Clone, Copy)]
pub(crate) enum Map<'a> {
    Stored(Cursor<'a>),
    Built(&'a &'a [(Value<'a>, Value<'a>)]),
}

impl<'a> List<'a> {
    #[inline]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Stored(elements) => elements.len(),
            Self::Built(elements) => elements.len(),
        }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> Option<Value<'a>> {
        match self {
            Self::Stored(elements) => elements.child(index).map(Value::from),
            Self::Built(elements) => elements.get(index).copied(),
        }
    }

    /// The caller pays for the elements that it visits.
    #[inline]
    pub(crate) fn iter(
        self,
    ) -> impl ExactSizeIterator<Item = Value<'a>> + DoubleEndedIterator + Clone {
        (0..self.len()).map(move |index| self.get(index).unwrap_or(Value::Null))
    }
}

impl<'a> Map<'a> {
    #[inline]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Stored(entries) => entries.len(),
            Self::Built(entries) => entries.len(),
        }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The value under a prepared key.
    #[inline]
    pub(crate) fn field(self, key: &Key) -> Option<Value<'a>> {
        match self {
            Self::Stored(entries) => entries.field(key).map(Value::from),
            Self::Built(_) => self.find(key.as_str()),
        }
    }

    pub(crate) fn find(self, key: &str) -> Option<Value<'a>> {
        match self {
            Self::Stored(entries) => entries.find(key).map(Value::from),
            Self::Built(_) => self.get(Value::String(key)),
        }
    }

    /// The value under any key. Equal numbers are the same key, whatever their types.
    pub(crate) fn get(self, key: Value<'_>) -> Option<Value<'a>> {
        match self {
            Self::Stored(entries) => entries.find(key.as_str()?).map(Value::from),
            Self::Built(entries) => {
                let index = entries.binary_search_by(|(other, _)| key_order(*other, key));
                entries.get(index.ok()?).map(|(_, value)| *value)
            }
        }
    }

    #[inline]
    pub(crate) fn entry(self, index: usize) -> Option<(Value<'a>, Value<'a>)> {
        match self {
            Self::Stored(entries) => {
                let entry = entries.child(index)?;
                Some((Value::String(entry.key()), entry.into()))
            }
            Self::Built(entries) => entries.get(index).copied(),
        }
    }

    /// The caller pays for the entries that it visits.
    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = (Value<'a>, Value<'a>)> + Clone {
        (0..self.len()).map(move |index| self.entry(index).unwrap_or((Value::Null, Value::Null)))
    }
}

fn key_order(a: Value<'_>, b: Value<'_>) -> Ordering {
    let rank = |key| match key {
        Value::Bool(_) => 0,
        Value::Int(_) | Value::Uint(_) => 1,
        Value::String(_) => 3,
        _ => 2,
    };
    a.order(b)
        .flatten()
        .unwrap_or_else(|| rank(a).cmp(&rank(b)))
}

/// A growing sequence in the arena, paid for before it grows.
pub(crate) struct ListBuilder<'c, 'a, T = Value<'a>> {
    cx: &'c Context<'a>,
    items: bumpalo::collections::Vec<'a, T>,
}

impl<'c, 'a, T: Copy> ListBuilder<'c, 'a, T> {
    pub(crate) fn new(cx: &'c Context<'a>) -> Self {
        Self {
            cx,
            items: bumpalo::collections::Vec::new_in(cx.bump()),
        }
    }

    pub(crate) fn with_capacity(cx: &'c Context<'a>, capacity: usize) -> Result<Self, Halt<'a>> {
        let mut builder = Self::new(cx);
        builder.grow_to(capacity)?;
        Ok(builder)
    }

    #[inline]
    pub(crate) fn push(&mut self, item: T) -> Result<(), Halt<'a>> {
        if self.items.len() == self.items.capacity() {
            self.grow_to((2 * self.items.len()).max(4))?;
        }
        self.items.push(item);
        Ok(())
    }

    pub(crate) fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.items
    }

    fn grow_to(&mut self, capacity: usize) -> Result<(), Halt<'a>> {
        self.cx.reserve(capacity.saturating_mul(size_of::<T>()))?;
        self.items.reserve_exact(capacity - self.items.len());
        Ok(())
    }
}

impl<'a> ListBuilder<'_, 'a> {
    #[inline]
    pub(crate) fn finish(self) -> Evaluation<'a> {
        let elements = self.cx.alloc(self.items.into_bump_slice())?;
        Ok(Value::List(List::Built(elements)))
    }
}

impl<'a> ListBuilder<'_, 'a, (Value<'a>, Value<'a>)> {
    /// The map with these keys and values. A repeated key is an error.
    pub(crate) fn into_map(mut self) -> Evaluation<'a> {
        let is_key = |key: &Value<'_>| {
            matches!(
                key,
                Value::Bool(_) | Value::Int(_) | Value::Uint(_) | Value::String(_)
            )
        };
        if let Some((key, _)) = self.items.iter().find(|(key, _)| !is_key(key)) {
            let found = key.type_name();
            return Err(self
                .cx
                .fail(format_args!("a {found} cannot be a map's key")));
        }
        self.sort_by_first(key_order)?;
        if !(self.items).is_sorted_by(|a, b| key_order(a.0, b.0).is_lt()) {
            return Err(self.cx.error("a map's key is repeated"));
        }
        let entries = self.cx.alloc(self.items.into_bump_slice())?;
        Ok(Value::Map(Map::Built(entries)))
    }

    /// Sorts stably by the first of each pair. `order` must be total on them.
    pub(crate) fn sort_by_first(
        &mut self,
        order: fn(Value<'a>, Value<'a>) -> Ordering,
    ) -> Result<(), Halt<'a>> {
        let rounds = u64::from(self.items.len().max(1).ilog2()) + 1;
        for (key, _) in &self.items {
            self.cx.charge(rounds * 2 * key.comparison_cost())?;
        }
        self.items.sort_by(|a, b| order(a.0, b.0));
        Ok(())
    }
}

impl<'a> Context<'a> {
    pub(crate) fn list(&self, elements: impl IntoIterator<Item = Value<'a>>) -> Evaluation<'a> {
        let mut elements = elements.into_iter();
        let mut list = ListBuilder::with_capacity(self, elements.size_hint().0)?;
        elements.try_for_each(|element| list.push(element))?;
        list.finish()
    }

    /// A repeated key is an error.
    pub(crate) fn map(
        &self,
        entries: impl IntoIterator<Item = (Value<'a>, Value<'a>)>,
    ) -> Evaluation<'a> {
        let mut entries = entries.into_iter();
        let mut map = ListBuilder::with_capacity(self, entries.size_hint().0)?;
        entries.try_for_each(|entry| map.push(entry))?;
        map.into_map()
    }

    /// [`Map::get`], paid for.
    pub(crate) fn look_up(
        &self,
        map: Map<'a>,
        key: Value<'_>,
    ) -> Result<Option<Value<'a>>, Halt<'a>> {
        self.charge(map.len().min(48) as u64 * key.comparison_cost())?;
        Ok(map.get(key))
    }
}
