//! Variables, fields and indexes.

use super::{Eval, Frame, Node, Test, Tested, Unwrapped};
use crate::language::cel::halt::{Cause, Span};
use crate::language::cel::{Context, Evaluation, Halt, List, Map, Value};
use crate::language::object::{Cursor, Key};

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
    #[inline]
    pub(crate) fn is_optional(&self) -> bool {
        self.selectors.last().is_some_and(|last| last.is_optional)
    }

    pub(super) fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        self.follow(
            frame,
            |found| match found {
                Some(found) if !self.is_optional() => Ok(found.into()),
                _ => frame.cx.optional(found.map(Value::from)),
            },
            |root| self.eval_from(root, frame),
        )
    }

    /// The value of a path that [is optional](Self::is_optional).
    pub(super) fn maybe<'a>(&'a self, frame: &Frame<'a, '_>) -> Unwrapped<'a> {
        self.follow(
            frame,
            |found| Ok(found.map(Value::from)),
            |root| self.walk(root, frame, &mut false),
        )
    }

    /// Nearly always, a path leads through small maps in an object, and ends at a value or at an
    /// optional field that is absent. Then `quick` gets that, and no value was built on the way.
    /// In any other case `general` starts again from the root.
    #[inline(always)]
    pub(super) fn follow<'a, T>(
        &'a self,
        frame: &Frame<'a, '_>,
        quick: impl FnOnce(Option<Cursor<'a>>) -> T,
        general: impl FnOnce(&Evaluation<'a>) -> T,
    ) -> T {
        if let Some(root) = self.stored_root(frame)
            && let Some(found) = self.descend(root)
        {
            return quick(found);
        }
        self.follow_any(frame, quick, general)
    }

    /// The rest of [`Self::follow`], apart so that its caller needs few registers.
    #[inline(never)]
    fn follow_any<'a, T>(
        &'a self,
        frame: &Frame<'a, '_>,
        quick: impl FnOnce(Option<Cursor<'a>>) -> T,
        general: impl FnOnce(&Evaluation<'a>) -> T,
    ) -> T {
        let root = self.eval_root(frame);
        let found = match root {
            Ok(Value::Map(Map::Stored(root))) => self.descend(root),
            Ok(Value::Optional(Some(&Value::Map(Map::Stored(root))))) if self.is_optional() => {
                self.descend(root)
            }
            Ok(Value::Optional(None)) if self.is_optional() => Some(None),
            _ => None,
        };
        match found {
            Some(found) => quick(found),
            None => general(&root),
        }
    }

    /// Where the path ends, if that can be found for free and without evaluating anything.
    #[inline(always)]
    pub(super) fn peek<'a>(&self, frame: &Frame<'a, '_>) -> Option<Cursor<'a>> {
        self.descend(self.stored_root(frame)?)?
    }

    /// The root, if it is the object, or a part of one in a macro's variable.
    #[inline(always)]
    fn stored_root<'a>(&self, frame: &Frame<'a, '_>) -> Option<Cursor<'a>> {
        match self.root {
            Root::Variable(0) => frame.object,
            Root::Local {
                frames_out,
                is_second,
            } => match frame.local(frames_out, is_second) {
                Ok(Value::Map(Map::Stored(root))) => Some(*root),
                _ => None,
            },
            _ => None,
        }
    }

    fn eval_root<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        match self.root {
            Root::Local {
                frames_out,
                is_second,
            } => *frame.local(frames_out, is_second),
            Root::Variable(slot) => frame.variables.get(slot, frame.cx),
            Root::Node(ref node) => node.eval(frame),
        }
    }

    /// `Some(None)` at an optional field that is absent, and `None` if the way is not plain.
    #[inline(always)]
    fn descend<'a>(&self, mut cursor: Cursor<'a>) -> Option<Option<Cursor<'a>>> {
        for selector in &self.selectors {
            if !cursor.is_small_map() {
                return None;
            }
            cursor = match cursor.field(&selector.key) {
                Some(found) => found,
                None => return selector.is_optional.then_some(None),
            };
        }
        Some(Some(cursor))
    }

    #[inline(never)]
    fn eval_from<'a>(&'a self, root: &Evaluation<'a>, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        if self.selectors.is_empty() {
            return *root;
        }
        let mut is_optional = self.is_optional();
        match self.walk(root, frame, &mut is_optional)? {
            Some(value) if !is_optional => Ok(value),
            found => frame.cx.optional(found),
        }
    }

    /// Sets `met_optional` on passing through an optional value, after which every selection is
    /// optional too.
    #[inline(never)]
    pub(super) fn walk<'a>(
        &'a self,
        root: &Evaluation<'a>,
        frame: &Frame<'a, '_>,
        met_optional: &mut bool,
    ) -> Unwrapped<'a> {
        let (mut value, mut met) = ((*root)?, false);
        for selector in &self.selectors {
            met |= matches!(value, Value::Optional(_));
            let is_optional = selector.is_optional || met;
            let key = Value::String(selector.key.as_str());
            value = match look_up(frame.cx, value, key, is_optional) {
                Ok(Some(found)) => found,
                Ok(None) if is_optional => return Ok(None),
                Ok(None) => return Err(selector.missing(frame)),
                Err(halt) => return Err(frame.blame(halt, selector.span)),
            };
        }
        *met_optional |= met;
        Ok(Some(value))
    }
}

impl Selector {
    #[cold]
    fn missing<'a>(&'a self, frame: &Frame<'a, '_>) -> Halt<'a> {
        let cause = Cause::NoSuchKey(Value::String(self.key.as_str()));
        frame.blame(frame.cx.fault(cause), self.span)
    }
}

/// `has(a.b)`: a path whose last selection is optional.
pub(crate) struct Has(pub(crate) Path);

impl Test for Has {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        self.0.follow(
            frame,
            |found| Ok(found.is_some()),
            |root| Ok(self.0.walk(root, frame, &mut false)?.is_some()),
        )
    }
}

pub(crate) struct Index {
    pub(crate) operand: Node,
    pub(crate) index: Node,
    pub(crate) is_optional: bool,
}

impl Eval for Index {
    #[inline]
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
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
