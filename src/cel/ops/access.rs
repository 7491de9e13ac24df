//! Variables, fields and indexes.

use super::{Eval, Frame, Node, Test, Tested, Unwrapped};
use crate::cel::halt::{Cause, Span};
use crate::cel::{Context, Halt, List, Outcome, Value};
use crate::object::Key;

/// A look-up in a map of up to this many entries is part of a selection's fixed cost.
const SMALL_MAP: usize = 16;

/// A whole chain of selections, such as `object.status.?phase`, as one operation.
pub(crate) struct Path {
    pub(crate) root: Root,
    pub(crate) selectors: Vec<Selector>,
}

pub(crate) enum Root {
    Variable(usize),
    Local { frames_out: usize, is_second: bool },
    Node(Box<Node>),
}

pub(crate) struct Selector {
    pub(crate) key: Key,
    /// Whether this selection or an earlier one is optional.
    pub(crate) is_optional: bool,
    /// The chain up to here.
    pub(crate) span: Span,
}

impl Path {
    pub(crate) fn is_optional(&self) -> bool {
        self.selectors.last().is_some_and(|last| last.is_optional)
    }

    pub(super) fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Outcome<'a> {
        let mut is_optional = self.is_optional();
        match self.walk(frame, &mut is_optional)? {
            Some(value) if !is_optional => Ok(value),
            found => frame.cx.optional(found),
        }
    }

    pub(super) fn maybe<'a>(&'a self, frame: &Frame<'a, '_>) -> Unwrapped<'a> {
        self.walk(frame, &mut false)
    }

    /// Sets `met_optional` on passing through an optional value, after which every selection is
    /// optional too.
    #[inline(always)]
    fn walk<'a>(&'a self, frame: &Frame<'a, '_>, met_optional: &mut bool) -> Unwrapped<'a> {
        let mut value = match self.root {
            Root::Variable(slot) => frame.variables.get(slot, frame.cx)?,
            Root::Local {
                frames_out,
                is_second,
            } => frame.local(frames_out, is_second)?,
            Root::Node(ref node) => node.eval(frame)?,
        };
        let mut met = false;
        for selector in &self.selectors {
            let found = match value {
                Value::Map(map) if map.len() <= SMALL_MAP => map.field(&selector.key),
                _ => selector.select_slowly(value, frame, &mut met)?,
            };
            value = match found {
                Some(found) => found,
                None if selector.is_optional || met => return Ok(None),
                None => return Err(selector.missing(frame)),
            };
        }
        *met_optional |= met;
        Ok(Some(value))
    }
}

impl Selector {
    #[inline(never)]
    fn select_slowly<'a>(
        &'a self,
        operand: Value<'a>,
        frame: &Frame<'a, '_>,
        met_optional: &mut bool,
    ) -> Unwrapped<'a> {
        *met_optional |= matches!(operand, Value::Optional(_));
        let key = Value::String(self.key.as_str());
        let found = look_up(frame.cx, operand, key, self.is_optional || *met_optional);
        found.map_err(|halt| frame.blame(halt, self.span))
    }

    #[cold]
    fn missing<'a>(&'a self, frame: &Frame<'a, '_>) -> Halt<'a> {
        let cause = Cause::NoSuchKey(Value::String(self.key.as_str()));
        frame.blame(frame.cx.fault(cause), self.span)
    }
}

/// `has(a.b)`: a path whose last selection is optional.
pub(crate) struct Has(pub(crate) Path);

impl Test for Has {
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        Ok(self.0.walk(frame, &mut false)?.is_some())
    }
}

pub(crate) struct Index {
    pub(crate) operand: Node,
    pub(crate) index: Node,
    pub(crate) is_optional: bool,
}

impl Eval for Index {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Outcome<'a> {
        let operand = self.operand.eval(frame)?;
        if let Value::Optional(None) = operand {
            return Ok(Value::NONE);
        }
        let index = self.index.eval(frame)?;
        let is_optional = self.is_optional || matches!(operand, Value::Optional(_));
        match (look_up(frame.cx, operand, index, is_optional)?, operand) {
            (found, _) if is_optional => frame.cx.optional(found),
            (Some(found), _) => Ok(found),
            (None, Value::List(list)) => {
                let len = list.len();
                Err(frame.cx.fault(Cause::NoSuchIndex { index, len }))
            }
            (None, _) => Err(frame.cx.fault(Cause::NoSuchKey(index))),
        }
    }
}

fn look_up<'a>(
    cx: &Context<'a>,
    mut operand: Value<'a>,
    index: Value<'a>,
    is_optional: bool,
) -> Unwrapped<'a> {
    while let Value::Optional(Some(inner)) = operand {
        cx.charge(1)?;
        operand = *inner;
    }
    match operand {
        Value::Map(map) => cx.look_up(map, index),
        Value::List(list) => element(cx, list, index),
        // As on the API server, a scalar simply lacks the field that is tested for.
        _ if is_optional => Ok(None),
        _ if index.as_str().is_some() => Err(cx.expected("a map", operand)),
        _ => Err(cx.expected("a list or a map", operand)),
    }
}

fn element<'a>(cx: &Context<'a>, list: List<'a>, index: Value<'a>) -> Unwrapped<'a> {
    let index = match index {
        Value::Int(int) => usize::try_from(int).ok(),
        Value::Uint(uint) => usize::try_from(uint).ok(),
        Value::Double(double) if double.fract() == 0.0 => {
            (double >= 0.0).then_some(double as usize)
        }
        Value::String(_) => return Err(cx.expected("a map", Value::List(list))),
        _ => return Err(cx.expected("an int as a list's index", index)),
    };
    Ok(index.and_then(|index| list.get(index)))
}
