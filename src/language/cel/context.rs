//! The memory and the budget of one evaluation.

use std::cell::{Cell, OnceCell};
use std::fmt::{self, Write};

use bumpalo::Bump;

use super::halt::{Budget, Halt};
use super::value::MAX_VALUE_DEPTH;
use super::{Evaluation, Limits, Value};

/// How many bytes one unit of cost copies or compares.
pub(crate) const BYTES_PER_COST: usize = 32;

/// The most levels of expression on the stack at once, across variables that evaluate others.
const MAX_NESTING: usize = 400;

/// A thread keeps its arena for the next evaluation, unless it has grown past this.
const KEPT_BYTES: usize = 256 << 10;

thread_local! {
    static SPARE: Cell<Option<Bump>> = const { Cell::new(None) };
}

/// Holds what one evaluation builds. It is free until used, and then reuses the thread's last one.
#[derive(Default)]
pub(crate) struct Arena(OnceCell<Bump>);

impl Drop for Arena {
    #[inline]
    fn drop(&mut self) {
        if let Some(bump) = self.0.take() {
            keep(bump);
        }
    }
}

#[inline(never)]
fn keep(mut bump: Bump) {
    if bump.allocated_bytes() <= KEPT_BYTES {
        bump.reset();
        // A thread that is ending has no use for it.
        let _ = SPARE.try_with(|spare| spare.set(Some(bump)));
    }
}

/// One budget, shared by every program that is evaluated with it.
pub(crate) struct Context<'a> {
    arena: &'a Arena,
    cost_limit: u64,
    cost_left: Cell<u64>,
    memory_left: Cell<usize>,
    nesting: Cell<usize>,
}

impl<'a> Context<'a> {
    #[inline]
    pub(crate) fn new(arena: &'a Arena, limits: &Limits) -> Self {
        Self {
            arena,
            cost_limit: limits.cost,
            cost_left: Cell::new(limits.cost),
            memory_left: Cell::new(limits.memory),
            nesting: Cell::new(0),
        }
    }

    pub(crate) fn cost_used(&self) -> u64 {
        self.cost_limit - self.cost_left.get()
    }

    /// The limits for carrying on with what is left.
    pub(super) fn remaining(&self) -> Limits {
        let limits = Limits::default().with_cost(self.cost_left.get());
        limits.with_memory(self.memory_left.get())
    }

    /// Pays for work before it is done. A unit should take at most 10 ns.
    #[inline]
    pub(crate) fn charge(&self, cost: u64) -> Result<(), Halt<'a>> {
        let left = self.cost_left.get().checked_sub(cost);
        self.cost_left.set(left.unwrap_or(0));
        left.map(drop).ok_or(Halt::Exhausted(Budget::Cost))
    }

    /// Pays for a pass over some bytes at the speed of `memcmp`.
    #[inline]
    pub(crate) fn charge_bytes(&self, bytes: usize) -> Result<(), Halt<'a>> {
        self.charge((bytes / BYTES_PER_COST) as u64)
    }

    /// Pays for memory, and for filling it, before it is allocated.
    #[inline]
    pub(crate) fn reserve(&self, bytes: usize) -> Result<(), Halt<'a>> {
        let left = self.memory_left.get().checked_sub(bytes);
        self.memory_left
            .set(left.ok_or(Halt::Exhausted(Budget::Memory))?);
        self.charge_bytes(bytes)
    }

    /// The arena itself, for memory that was [reserved](Self::reserve).
    #[inline]
    pub(crate) fn bump(&self) -> &'a Bump {
        let spare = || {
            SPARE
                .try_with(Cell::take)
                .ok()
                .flatten()
                .unwrap_or_default()
        };
        self.arena.0.get_or_init(spare)
    }

    #[inline]
    pub(crate) fn alloc<T: Copy>(&self, value: T) -> Result<&'a T, Halt<'a>> {
        self.reserve(size_of::<T>())?;
        Ok(self.bump().alloc(value))
    }

    #[inline]
    pub(crate) fn optional(&self, value: Option<Value<'a>>) -> Evaluation<'a> {
        Ok(Value::Optional(
            value.map(|value| self.alloc(value)).transpose()?,
        ))
    }

    /// Copies strings to the arena, end to end.
    #[inline]
    pub(crate) fn concat(&self, parts: &[&str]) -> Result<&'a str, Halt<'a>> {
        let length = parts.iter().map(|part| part.len()).sum();
        self.reserve(length)?;
        let mut text = bumpalo::collections::String::with_capacity_in(length, self.bump());
        parts.iter().for_each(|part| text.push_str(part));
        Ok(text.into_bump_str())
    }

    /// Copies bytes to the arena, end to end.
    pub(crate) fn concat_bytes(&self, parts: &[&[u8]]) -> Result<&'a [u8], Halt<'a>> {
        let length = parts.iter().map(|part| part.len()).sum();
        self.reserve(length)?;
        let mut bytes = bumpalo::collections::Vec::with_capacity_in(length, self.bump());
        parts
            .iter()
            .for_each(|part| bytes.extend_from_slice_copy(part));
        Ok(bytes.into_bump_slice())
    }

    pub(crate) fn text_builder(&self) -> TextBuilder<'_, 'a> {
        TextBuilder {
            cx: self,
            text: bumpalo::collections::String::new_in(self.bump()),
            halt: None,
        }
    }

    pub(crate) fn format(&self, text: fmt::Arguments<'_>) -> Result<&'a str, Halt<'a>> {
        let mut builder = self.text_builder();
        builder.push_fmt(text)?;
        Ok(builder.finish())
    }

    /// The depth of the children of a value at `depth`, for a function that recurses into values.
    pub(crate) fn deeper(&self, depth: usize) -> Result<usize, Halt<'a>> {
        if depth < MAX_VALUE_DEPTH {
            Ok(depth + 1)
        } else {
            Err(Halt::Exhausted(Budget::Depth))
        }
    }

    /// Runs `evaluate`, which takes `levels` of the stack.
    #[inline]
    pub(super) fn nest<T>(
        &self,
        levels: usize,
        evaluate: impl FnOnce() -> Result<T, Halt<'a>>,
    ) -> Result<T, Halt<'a>> {
        let outer = self.nesting.get();
        if outer + levels > MAX_NESTING {
            return Err(Halt::Exhausted(Budget::Depth));
        }
        self.nesting.set(outer + levels);
        let result = evaluate();
        self.nesting.set(outer);
        result
    }
}

/// A growing string in the arena, paid for before it grows.
pub(crate) struct TextBuilder<'c, 'a> {
    cx: &'c Context<'a>,
    text: bumpalo::collections::String<'a>,
    /// Why formatting failed, which [`fmt::Error`] cannot carry.
    halt: Option<Halt<'a>>,
}

impl<'a> TextBuilder<'_, 'a> {
    pub(crate) fn push_str(&mut self, part: &str) -> Result<(), Halt<'a>> {
        self.cx.charge(1)?;
        let needed = self.text.len() + part.len();
        if needed > self.text.capacity() {
            let capacity = needed.max(2 * self.text.capacity()).max(32);
            self.cx.reserve(capacity)?;
            self.text.reserve_exact(capacity - self.text.len());
        }
        self.text.push_str(part);
        Ok(())
    }

    pub(crate) fn push(&mut self, character: char) -> Result<(), Halt<'a>> {
        self.push_str(character.encode_utf8(&mut [0; 4]))
    }

    pub(crate) fn push_fmt(&mut self, text: fmt::Arguments<'_>) -> Result<(), Halt<'a>> {
        /// About 100 ns, which is what `std::fmt` takes for a double.
        const FORMAT_COST: u64 = 10;

        self.cx.charge(FORMAT_COST)?;
        self.write_fmt(text).map_err(|fmt::Error| {
            (self.halt.take()).unwrap_or_else(|| self.cx.error("the value cannot be written"))
        })
    }

    pub(crate) fn finish(self) -> &'a str {
        self.text.into_bump_str()
    }
}

impl Write for TextBuilder<'_, '_> {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        self.halt = self.push_str(part).err();
        self.halt.map_or(Ok(()), |_| Err(fmt::Error))
    }
}
