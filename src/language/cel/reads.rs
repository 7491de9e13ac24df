//! Works out which fields of which objects some expressions can read.
//!
//! Each value is described by where it may have come from. Reaching a place keeps its surface: its
//! type and, of a scalar, its content. Whatever could look deeper keeps all that lies under it.

use super::ast::{Ast, Comprehension, Expr, Kind, Literal, LoopForm, Name, Operator};
use super::function::{Reading, Style};
use super::{Definition, library};
use crate::language::object::{Fields, Step};

/// Past these, the analysis keeps a value whole instead of following it.
const MAX_SOURCES: usize = 64;
const MAX_STEPS: usize = 24;

/// Where a value may have come from. The default is "from no object". An optional has the origin
/// of what it holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin(Vec<Source>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    root: usize,
    /// Its position among the root's places.
    place: usize,
    /// How many lists or maps an expression has put around it.
    wrappers: usize,
}

/// The position of the whole object among its places.
const WHOLE: usize = 0;

impl Origin {
    /// A whole object. The caller numbers the objects, from 0.
    pub(crate) fn root(root: usize) -> Self {
        Self(vec![Source {
            root,
            place: WHOLE,
            wrappers: 0,
        }])
    }

    fn of(mut sources: Vec<Source>) -> Self {
        sources.sort_unstable();
        sources.dedup();
        Self(sources)
    }

    /// A list of such values, or a map with them as its values.
    #[must_use]
    pub(crate) fn in_list(mut self) -> Self {
        self.0.iter_mut().for_each(|source| source.wrappers += 1);
        self
    }
}

/// The places that have been reached so far in each root.
#[derive(Debug, Default)]
pub(crate) struct Reads(Vec<Vec<Place>>);

/// A part of an object. Expressions come back to the same few, so each is noted once.
#[derive(Debug, Default)]
struct Place {
    /// The positions of the places that lie one step further.
    next: Vec<(Step, usize)>,
    steps: usize,
    is_consumed: bool,
}

impl Reads {
    /// Notes what `ast` reads, and gives the origin of its result. Of that result only the surface
    /// is kept, unless it is [consumed](Self::consume).
    pub(crate) fn follow(&mut self, ast: &Ast, variable: &dyn Fn(&str) -> Origin) -> Origin {
        let mut walk = Walk {
            reads: self,
            variable,
            locals: Vec::new(),
        };
        walk.origin(&ast.root)
    }

    /// Keeps all of a value.
    pub(crate) fn consume(&mut self, origin: &Origin) {
        origin.0.iter().for_each(|source| self.keep_all(source));
    }

    /// Keeps all of a value that names an object, unless it is one: those keep their identity.
    pub(crate) fn identify(&mut self, origin: &Origin) {
        let is_part = |source: &&Source| source.wrappers > 0 || source.place != WHOLE;
        for source in origin.0.iter().filter(is_part) {
            self.keep_all(source);
        }
    }

    /// The same, where the value may also be a list of such values.
    pub(crate) fn identify_each(&mut self, origin: &Origin) {
        for source in origin.0.iter().filter(|source| source.place != WHOLE) {
            self.keep_all(source);
        }
    }

    /// Any element of a list, or any value of a map.
    pub(crate) fn element(&mut self, origin: &Origin) -> Origin {
        self.step(origin, None)
    }

    fn field(&mut self, origin: &Origin, name: &str) -> Origin {
        self.step(origin, Some(name))
    }

    pub(crate) fn fields(&self, root: usize) -> Fields {
        fields_at(self.0.get(root).map_or(&[], Vec::as_slice), WHOLE)
    }

    /// A value that is one of several.
    pub(crate) fn either(&mut self, origins: impl IntoIterator<Item = Origin>) -> Origin {
        let any = Origin::of(origins.into_iter().flat_map(|origin| origin.0).collect());
        if any.0.len() <= MAX_SOURCES {
            return any;
        }
        self.consume(&any);
        Origin::default()
    }

    /// What is left of `list` when up to `levels` of the lists in it are taken apart.
    fn flatten(&mut self, list: &Origin, levels: usize) -> Origin {
        let mut sources = Vec::new();
        for &source in &list.0 {
            if source.wrappers > levels {
                // A wrapper that is a map stays.
                let left = source.wrappers - levels..=source.wrappers;
                sources.extend(left.map(|wrappers| Source { wrappers, ..source }));
            } else {
                self.keep_all(&source);
            }
        }
        self.either([Origin(sources)])
    }

    /// To the field of this name, or else to any element.
    fn step(&mut self, origin: &Origin, name: Option<&str>) -> Origin {
        let step = |&source: &Source| match source.wrappers.checked_sub(1) {
            Some(wrappers) => Some(Source { wrappers, ..source }),
            None => (self.enter(source, name)).map(|place| Source { place, ..source }),
        };
        Origin::of(origin.0.iter().filter_map(step).collect())
    }

    fn enter(&mut self, source: Source, name: Option<&str>) -> Option<usize> {
        let places = self.places(source.root)?;
        let new = places.len();
        let from = places.get_mut(source.place)?;
        if from.steps == MAX_STEPS {
            from.is_consumed = true;
            return None;
        }
        let position = from
            .next
            .binary_search_by(|(step, _)| step.name().cmp(&name));
        match position {
            Ok(at) => from.next.get(at).map(|(_, known)| *known),
            Err(at) => {
                let step = name.map_or(Step::Each, |name| Step::Field(name.to_owned()));
                from.next.insert(at, (step, new));
                let steps = from.steps + 1;
                places.push(Place {
                    steps,
                    ..Place::default()
                });
                Some(new)
            }
        }
    }

    fn along(&mut self, origin: &Origin, dotted: &str) -> Origin {
        let steps = dotted.split('.').filter(|name| !name.is_empty());
        steps.fold(origin.clone(), |origin, name| match name {
            "*" => self.element(&origin),
            _ => self.field(&origin, name),
        })
    }

    fn consume_along(&mut self, origin: &Origin, paths: &[&str]) {
        for path in paths {
            let needed = self.along(origin, path);
            self.consume(&needed);
        }
    }

    fn keep_all(&mut self, source: &Source) {
        if let Some(place) = (self.places(source.root)).and_then(|it| it.get_mut(source.place)) {
            place.is_consumed = true;
        }
    }

    fn places(&mut self, root: usize) -> Option<&mut Vec<Place>> {
        if self.0.len() <= root {
            self.0.resize_with(root + 1, || vec![Place::default()]);
        }
        self.0.get_mut(root)
    }
}

fn fields_at(places: &[Place], position: usize) -> Fields {
    match places.get(position) {
        Some(place) if place.is_consumed => Fields::all(),
        Some(place) => {
            let under =
                |(step, next): &(Step, usize)| Fields::under(step, fields_at(places, *next));
            (place.next.iter().map(under)).fold(Fields::default(), Fields::union)
        }
        None => Fields::default(),
    }
}

struct Walk<'w> {
    reads: &'w mut Reads,
    variable: &'w dyn Fn(&str) -> Origin,
    locals: Vec<(&'w str, Origin)>,
}

impl<'w> Walk<'w> {
    fn origin(&mut self, expr: &'w Expr) -> Origin {
        match &expr.kind {
            Kind::Ident(name) => match self.locals.iter().rfind(|(local, _)| local == name) {
                Some((_, origin)) => origin.clone(),
                None => (self.variable)(name.trim_start_matches('.')),
            },
            Kind::Select { operand, field, .. } => self.select(operand, &field.text),
            Kind::Has { operand, field } => {
                self.select(operand, &field.text);
                Origin::default()
            }
            Kind::Index { operand, index, .. } => self.index(operand, index),
            Kind::Call {
                target,
                function,
                args,
            } => self.call(target.as_deref(), function, args),
            Kind::Apply { definition, args } => self.enter(definition, args),
            Kind::List(elements) => self.either(elements.iter().map(|it| &it.value)).in_list(),
            Kind::Map(entries) => {
                self.either(entries.iter().map(|(key, _)| key));
                self.either(entries.iter().map(|(_, it)| &it.value))
                    .in_list()
            }
            Kind::Binary {
                operator,
                left,
                right,
            } => self.binary(*operator, left, right),
            Kind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                self.origin(condition);
                self.either([&**then, otherwise])
            }
            Kind::Comprehension(each) => self.comprehension(each),
            Kind::Bind {
                variable,
                value,
                body,
                ..
            } => {
                let value = self.origin(value);
                self.locals.push((&variable.text, value));
                let body = self.origin(body);
                self.locals.pop();
                body
            }
            Kind::Literal(_) | Kind::Not(_) | Kind::Negate(_) | Kind::And(_) | Kind::Or(_) => {
                expr.kind.for_each_child(|child| drop(self.origin(child)));
                Origin::default()
            }
        }
    }

    fn either(&mut self, exprs: impl IntoIterator<Item = &'w Expr>) -> Origin {
        let origins = self.origins(exprs);
        self.reads.either(origins)
    }

    fn origins(&mut self, exprs: impl IntoIterator<Item = &'w Expr>) -> Vec<Origin> {
        let mut origins = Vec::new();
        for expr in exprs {
            origins.push(self.origin(expr));
        }
        origins
    }

    fn select(&mut self, operand: &'w Expr, name: &str) -> Origin {
        let operand = self.origin(operand);
        self.reads.field(&operand, name)
    }

    fn index(&mut self, operand: &'w Expr, index: &'w Expr) -> Origin {
        if let Kind::Literal(Literal::String(key)) = &index.kind {
            return self.select(operand, key);
        }
        self.origin(index);
        let operand = self.origin(operand);
        self.reads.element(&operand)
    }

    fn binary(&mut self, operator: Operator, left: &'w Expr, right: &'w Expr) -> Origin {
        let has_scalar = is_scalar(left) || is_scalar(right);
        match operator {
            Operator::In if matches!(left.kind, Kind::Literal(Literal::String(_))) => {
                self.index(right, left);
            }
            Operator::In => {
                let (wanted, among) = (self.origin(left), self.origin(right));
                let elements = self.reads.element(&among);
                if !has_scalar {
                    self.reads.consume(&wanted);
                    self.reads.consume(&elements);
                }
            }
            _ => {
                let operands = self.either([left, right]);
                match operator {
                    Operator::Add if !has_scalar => return self.reads.element(&operands).in_list(),
                    Operator::Equal | Operator::NotEqual if !has_scalar => {
                        self.reads.consume(&operands)
                    }
                    _ => {}
                }
            }
        }
        Origin::default()
    }

    fn comprehension(&mut self, each: &'w Comprehension) -> Origin {
        let range = self.origin(&each.range);
        // Over a map, a lone variable is a key. To treat it as a value only keeps more.
        let element = self.reads.element(&range);
        let outer = self.locals.len();
        self.locals.push((&each.first.text, Origin::default()));
        self.locals.push((
            &each.second.as_ref().unwrap_or(&each.first).text,
            element.clone(),
        ));
        self.origins(&each.filter);
        let body = self.origin(&each.body);
        self.locals.truncate(outer);
        match each.form {
            LoopForm::All | LoopForm::Exists | LoopForm::ExistsOne => Origin::default(),
            LoopForm::Filter | LoopForm::SortBy => element.in_list(),
            LoopForm::Map | LoopForm::TransformMap => body.in_list(),
            LoopForm::TransformMapEntry => self.reads.element(&body).in_list(),
        }
    }

    fn enter(&mut self, definition: &'w Definition, args: &'w [Expr]) -> Origin {
        let inputs = definition.inputs.iter().map(String::as_str);
        let inputs = inputs.zip(self.origins(args)).collect();
        let callers = std::mem::replace(&mut self.locals, inputs);
        let body = self.origin(&definition.body.root);
        self.locals = callers;
        body
    }

    fn call(&mut self, target: Option<&'w Expr>, name: &Name, args: &'w [Expr]) -> Origin {
        let origins = self.origins(target.into_iter().chain(args));
        let function = library::find(&name.text, Style::of_call(target.is_some()));
        let reading = function.map_or(Reading::Whole, |function| function.reads);
        match (reading, origins.first()) {
            (Reading::Flattens, Some(list)) if let Some(levels) = levels(args) => {
                self.reads.flatten(list, levels)
            }
            _ => apply(self.reads, reading, origins),
        }
    }
}

fn apply(reads: &mut Reads, reading: Reading, args: Vec<Origin>) -> Origin {
    if let (Reading::Paths { needs, returns }, [first, others @ ..]) = (reading, &*args) {
        others.iter().for_each(|other| reads.consume(other));
        reads.consume_along(first, needs);
        let returned: Vec<_> = returns
            .iter()
            .map(|path| reads.along(first, path))
            .collect();
        return reads.either(returned);
    }

    if let Reading::Needs(needs) = reading {
        for (arg, paths) in args.iter().zip(needs) {
            reads.consume_along(arg, paths);
        }
        return Origin::default();
    }

    let any = reads.either(args);
    match reading {
        Reading::Whole | Reading::Flattens | Reading::Paths { .. } | Reading::Needs(_) => {
            reads.consume(&any);
        }
        Reading::Surface => {}
        Reading::Size => drop(reads.element(&any)),
        Reading::Passes => return any,
        Reading::PassesBySize => {
            reads.element(&any);
            return any;
        }
        Reading::Element => return reads.element(&any),
        Reading::Elements => return reads.element(&any).in_list(),
    }
    Origin::default()
}

/// How deep `flatten` goes with these arguments, if that is known.
fn levels(args: &[Expr]) -> Option<usize> {
    match args.first().map(|it| &it.kind) {
        None => Some(1),
        Some(&Kind::Literal(Literal::Int(levels))) => levels.try_into().ok(),
        Some(_) => None,
    }
}

/// Whether the result, if there is one, is certainly no list or map.
fn is_scalar(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Binary {
            operator: Operator::Add,
            left,
            right,
        } => is_scalar(left) || is_scalar(right),
        Kind::Literal(_)
        | Kind::Binary { .. }
        | Kind::Has { .. }
        | Kind::Not(_)
        | Kind::Negate(_) => true,
        _ => false,
    }
}
