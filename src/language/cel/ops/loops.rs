//! The macros that bind variables.

use std::cmp::Ordering;

use super::logic::decide;
use super::{Eval, Frame, Node, Test, Tested};
use crate::language::cel::ast::LoopForm;
use crate::language::cel::{Evaluation, Halt, List, ListBuilder, Map, Value};

/// What every comprehension has.
pub(crate) struct Loop {
    pub(crate) range: Node,
    pub(crate) has_two_variables: bool,
    pub(crate) filter: Option<Node>,
    pub(crate) body: Node,
    pub(crate) turn_cost: u64,
}

#[derive(Clone, Copy)]
enum Range<'a> {
    List(List<'a>),
    Map(Map<'a>),
}

impl Loop {
    #[inline(always)]
    fn range<'a>(&'a self, frame: &Frame<'a, '_>) -> Result<(Range<'a>, usize), Halt<'a>> {
        if let Some(Value::List(list)) = self.range.peek(frame).map(Value::from) {
            return Ok((Range::List(list), list.len()));
        }
        match self.range.eval(frame)? {
            Value::List(list) => Ok((Range::List(list), list.len())),
            Value::Map(map) => Ok((Range::Map(map), map.len())),
            other => Err(self.range.is_not("a list or a map", other, frame)),
        }
    }

    /// Pays for one turn, and sets its variables.
    #[inline(always)]
    fn enter<'a>(
        &self,
        range: Range<'a>,
        index: usize,
        inner: &mut Frame<'a, '_>,
    ) -> Result<(), Halt<'a>> {
        inner.cx.charge(self.turn_cost)?;
        if let Range::List(List::Stored(list)) = range
            && let Some(map) = list.child(index).filter(|it| it.is_map())
            && !self.has_two_variables
        {
            // Written in place. A value of any type is built apart and copied, which stalls.
            inner.locals[0] = Ok(Value::Map(Map::Stored(map)));
            return Ok(());
        }
        match range {
            Range::List(list) if !self.has_two_variables => {
                inner.locals[0] = Ok(list.get(index).unwrap_or(Value::Null));
            }
            Range::List(list) => {
                let element = list.get(index).unwrap_or(Value::Null);
                inner.locals = [Ok(Value::Int(index as i64)), Ok(element)];
            }
            Range::Map(map) => {
                let (key, value) = map.entry(index).unwrap_or((Value::Null, Value::Null));
                inner.locals = [Ok(key), Ok(value)];
            }
        }
        Ok(())
    }

    /// Calls `visit` for each turn that passes the filter, and stops at the first error.
    #[inline(always)]
    fn for_each<'a>(
        &'a self,
        frame: &Frame<'a, '_>,
        mut visit: impl FnMut(&Frame<'a, '_>) -> Result<(), Halt<'a>>,
    ) -> Result<(), Halt<'a>> {
        let (range, len) = self.range(frame)?;
        let mut inner = frame.inner(Ok(Value::Null));
        for index in 0..len {
            self.enter(range, index, &mut inner)?;
            if self
                .filter
                .as_ref()
                .map_or(Ok(true), |filter| filter.test(&inner))?
            {
                visit(&inner)?;
            }
        }
        Ok(())
    }

    /// How many turns find the body true.
    #[inline(always)]
    fn count<'a>(&'a self, frame: &Frame<'a, '_>) -> Result<i64, Halt<'a>> {
        let mut count = 0;
        self.for_each(frame, |inner| {
            count += i64::from(self.body.test(inner)?);
            Ok(())
        })?;
        Ok(count)
    }
}

/// `exists` if `decisive` is true, and `all` if it is false.
pub(crate) struct Quantifier {
    pub(crate) each: Loop,
    pub(crate) decisive: bool,
}

impl Test for Quantifier {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let (range, len) = self.each.range(frame)?;
        let mut inner = frame.inner(Ok(Value::Null));
        let answers = (0..len).map(|index| {
            self.each.enter(range, index, &mut inner)?;
            self.each.body.test(&inner)
        });
        decide(self.decisive, answers)
    }
}

pub(crate) struct ExistsOne(pub(crate) Loop);

impl Test for ExistsOne {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        Ok(self.0.count(frame)? == 1)
    }
}

/// `filter(…).size()`, without the list.
pub(crate) struct Count(pub(crate) Loop);

impl Eval for Count {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        self.0.count(frame).map(Value::Int)
    }
}

/// The comprehensions that build a list or a map.
pub(crate) struct Collect {
    pub(crate) each: Loop,
    pub(crate) form: LoopForm,
}

impl Eval for Collect {
    #[inline]
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        match self.form {
            LoopForm::Filter | LoopForm::Map => self.list(frame),
            LoopForm::SortBy => self.sorted(frame),
            _ => self.map(frame),
        }
    }
}

impl Collect {
    fn list<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let body = &self.each.body;
        let mut list = ListBuilder::new(frame.cx);
        self.each.for_each(frame, |inner| match self.form {
            LoopForm::Map => list.push(body.eval(inner)?),
            _ if body.test(inner)? => list.push(inner.locals[0]?),
            _ => Ok(()),
        })?;
        list.finish()
    }

    #[inline(never)]
    fn map<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let body = &self.each.body;
        let mut map = ListBuilder::new(frame.cx);
        self.each
            .for_each(frame, |inner| match (self.form, body.eval(inner)?) {
                (LoopForm::TransformMap, value) => map.push((inner.locals[0]?, value)),
                (_, Value::Map(entries)) => entries.iter().try_for_each(|entry| map.push(entry)),
                (_, other) => Err(body.is_not("a map", other, frame)),
            })?;
        map.into_map()
    }

    #[inline(never)]
    fn sorted<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let body = &self.each.body;
        let mut pairs = ListBuilder::new(frame.cx);
        let mut key_type = None;
        self.each.for_each(frame, |inner| {
            let key = body.eval(inner)?;
            let is_ordered = key.order(key).flatten().is_some();
            if !is_ordered || *key_type.get_or_insert(key.type_name()) != key.type_name() {
                return Err(body.is_not("keys of one ordered type", key, frame));
            }
            pairs.push((key, inner.locals[0]?))
        })?;
        pairs.sort_by_first(|a, b| a.order(b).flatten().unwrap_or(Ordering::Equal))?;
        frame
            .cx
            .list(pairs.as_mut_slice().iter().map(|(_, element)| *element))
    }
}

/// `cel.bind`.
pub(crate) struct Bind {
    pub(crate) value: Node,
    pub(crate) body: Node,
}

impl Eval for Bind {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        match self.value.eval(frame) {
            value @ (Ok(_) | Err(Halt::Error(_))) => self.body.eval(&frame.inner(value)),
            Err(halt) => Err(halt),
        }
    }
}
