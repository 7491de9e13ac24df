//! One evaluation of a scope, on one object and one budget.

use std::cell::Cell;

use serde_json::Value as Json;

use super::variables::Binding;
use super::{Expr, Permissions, Scope, Stop, Surroundings};
use crate::language::cel::{Arena, Context, Evaluation, Halt, Map, Value, Variables};
use crate::language::object::Cursor;

/// The values of a scope's variables, each computed when it is first read.
pub(crate) struct Frame<'a> {
    pub(crate) cx: Context<'a>,
    pub(crate) surroundings: &'a Surroundings<'a>,
    pub(crate) permissions: &'a Permissions,
    pub(crate) object: Value<'a>,
    pub(in crate::engine) scope: &'a Scope,
    item: Cell<Option<Value<'a>>>,
    /// By slot. It is allocated on first use, which most rules never come to.
    known: Cell<&'a [Cell<Option<Evaluation<'a>>>]>,
    /// The reason for the latest [`Halt::Stopped`].
    stop: Cell<Option<Stop>>,
}

impl<'a> Frame<'a> {
    #[inline]
    pub(crate) fn new(
        arena: &'a Arena,
        scope: &'a Scope,
        surroundings: &'a Surroundings<'a>,
        permissions: &'a Permissions,
        object: Value<'a>,
    ) -> Self {
        Self {
            cx: Context::new(arena, &permissions.limits),
            surroundings,
            permissions,
            object,
            scope,
            item: Cell::new(None),
            known: Cell::new(&[]),
            stop: Cell::new(None),
        }
    }

    /// Moves on to another item, and forgets what depended on the last one.
    pub(crate) fn set_item(&self, item: Value<'a>) {
        self.item.set(Some(item));
        let known = self.known.get().iter().zip(&self.scope.variables);
        known
            .filter(|(_, variable)| variable.per_item)
            .for_each(|(value, _)| value.set(None));
    }

    /// Sets each variable of this name that the scope leaves to its caller.
    pub(crate) fn give(&self, name: &str, value: Value<'a>) {
        for (variable, known) in self.scope.variables.iter().zip(self.known()) {
            if matches!(variable.binding, Binding::Given) && variable.name == name {
                known.set(Some(Ok(value)));
            }
        }
    }

    #[inline]
    pub(crate) fn test(&self, expr: &'a Expr) -> Result<bool, Stop> {
        self.at(expr, expr.test(self, &self.cx))
    }

    #[inline]
    pub(crate) fn value(&self, expr: &'a Expr) -> Result<Value<'a>, Stop> {
        self.at(expr, expr.evaluate(self, &self.cx))
    }

    /// `None` for an empty optional.
    pub(crate) fn json(&self, expr: &'a Expr) -> Result<Option<Json>, Stop> {
        let value = self.value(expr)?.present();
        self.at(expr, value.map(|value| self.cx.to_json(value)).transpose())
    }

    /// The owners of the object that `owner` queries have given so far.
    pub(in crate::engine) fn owners_found(&self) -> impl Iterator<Item = Value<'a>> {
        let known = self.scope.variables.iter().zip(self.known.get());
        known.filter_map(|(variable, value)| match &variable.binding {
            Binding::Query(query) if query.is_owner() => value.get()?.ok()?.present(),
            _ => None,
        })
    }

    /// The stop for a value of the wrong type. `wanted` is such as "a list".
    pub(crate) fn expected(&self, expr: &Expr, wanted: &'static str, found: Value<'a>) -> Stop {
        self.explain(expr.place(), self.cx.expected(wanted, found))
    }

    /// Blames `expr` for a halt.
    #[inline]
    pub(crate) fn at<T>(&self, expr: &Expr, result: Result<T, Halt<'a>>) -> Result<T, Stop> {
        result.map_err(|halt| self.explain(expr.place(), halt))
    }

    #[cold]
    pub(crate) fn explain(&self, place: &str, halt: Halt<'a>) -> Stop {
        let message = || format!("{place}{halt}");
        match halt {
            Halt::Error(_) => Stop::Fault(message()),
            Halt::Exhausted(_) => Stop::Exhausted(message()),
            Halt::Stopped => self.stop.take().unwrap_or_else(|| Stop::Fault(message())),
        }
    }

    /// Ends the evaluation in a way that no `||` or `exists` can absorb.
    pub(in crate::engine) fn halt(&self, stop: Stop) -> Halt<'a> {
        self.stop.set(Some(stop));
        Halt::Stopped
    }

    /// Whether the latest [`Halt::Stopped`] was for lack of a source.
    pub(in crate::engine) fn is_skipped(&self) -> bool {
        let stop = self.stop.take();
        let is_skipped = matches!(stop, Some(Stop::Skipped(_)));
        self.stop.set(stop);
        is_skipped
    }

    /// Evaluates a query's argument. `None` is an empty optional.
    pub(in crate::engine) fn argument(
        &self,
        expr: &'a Expr,
    ) -> Result<Option<Value<'a>>, Halt<'a>> {
        Ok(expr.evaluate(self, &self.cx)?.present())
    }

    /// Evaluates a query's argument that must be a string, if it is given and is there.
    pub(in crate::engine) fn text(
        &self,
        expr: Option<&'a Expr>,
    ) -> Result<Option<&'a str>, Halt<'a>> {
        let value = expr.map(|expr| self.argument(expr)).transpose()?.flatten();
        let text = |value: Value<'a>| {
            value
                .as_str()
                .ok_or_else(|| self.cx.expected("a string", value))
        };
        value.map(text).transpose()
    }

    fn known(&self) -> &'a [Cell<Option<Evaluation<'a>>>] {
        if self.known.get().is_empty() {
            let slots = self.scope.variables.len();
            self.known
                .set(self.cx.bump().alloc_slice_fill_default(slots));
        }
        self.known.get()
    }

    fn compute(&self, slot: usize, binding: &'a Binding) -> Evaluation<'a> {
        let known = self.known().get(slot).ok_or(Halt::Stopped)?;
        if let Some(outcome) = known.get() {
            return outcome;
        }
        let outcome = match binding {
            Binding::Let(expr) => expr.evaluate(self, &self.cx),
            Binding::Query(query) => query.answer(self),
            Binding::Native(native) => native.call(self, self.item.get()),
            _ => Err(Halt::Stopped),
        };
        // A stop's reason is handed over once, so a second read must raise it again.
        if matches!(outcome, Ok(_) | Err(Halt::Error(_))) {
            known.set(Some(outcome));
        }
        outcome
    }
}

impl<'a> Variables<'a> for Frame<'a> {
    #[inline]
    fn get(&self, slot: usize, _: &Context<'a>) -> Evaluation<'a> {
        if slot == super::variables::OBJECT {
            return Ok(self.object);
        }
        match &self.scope.variables.get(slot).ok_or(Halt::Stopped)?.binding {
            Binding::Now => Ok(self.surroundings.read_clock().into()),
            Binding::Item => self.item.get().ok_or(Halt::Stopped),
            Binding::Settings(settings) => Ok(settings.value()),
            binding => self.compute(slot, binding),
        }
    }

    #[inline]
    fn object(&self) -> Option<Cursor<'a>> {
        match self.object {
            Value::Map(Map::Stored(object)) => Some(object),
            _ => None,
        }
    }
}

/// A frame's variables, and further ones in the slots from `first` on.
pub(in crate::engine) struct Extended<'f, 'a> {
    pub(in crate::engine) frame: &'f Frame<'a>,
    pub(in crate::engine) first: usize,
    pub(in crate::engine) more: &'f [Value<'a>],
}

impl<'a> Variables<'a> for Extended<'_, 'a> {
    #[inline]
    fn get(&self, slot: usize, cx: &Context<'a>) -> Evaluation<'a> {
        match slot.checked_sub(self.first) {
            Some(index) => self.more.get(index).copied().ok_or(Halt::Stopped),
            None => self.frame.get(slot, cx),
        }
    }
}
