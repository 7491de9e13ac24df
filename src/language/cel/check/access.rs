//! Fields, keys and indexes.

use std::ops::Range;

use super::presence::{Constant, Guards, Read, or_value};
use super::types::{MapType, Rest, Type};
use super::{Checked, Checker, Gravity};
use crate::base::error::did_you_mean;
use crate::language::cel::Issue;
use crate::language::cel::ast::{Expr, Name};
use crate::language::schema::Schema;

/// The most fields that a hint lists.
const MAX_LISTED: usize = 12;

/// A field, as all the types that have it agree on it.
pub(super) struct Found {
    pub(super) ty: Type,
    pub(super) may_be_absent: bool,
    schema: Option<Schema>,
}

/// One step down by a constant name.
struct Step<'a> {
    name: &'a str,
    span: Range<usize>,
    is_optional: bool,
    /// The step as an optional selection: `.?name` or `[?'name']`.
    optional_form: String,
    /// A test for the field.
    guard: String,
}

impl Checker {
    pub(super) fn select(
        &mut self,
        expr: &Expr,
        operand: &Expr,
        field: &Name,
        is_optional: bool,
    ) -> Checked {
        let parent = self.expr(operand);
        let written = self.text(&field.span);
        let step = Step {
            name: &field.text,
            span: field.span.clone(),
            is_optional,
            optional_form: format!(".?{written}"),
            guard: format!("has({}.{written})", self.text(&operand.span)),
        };
        self.step(expr, operand, &parent, step)
    }

    pub(super) fn has(&mut self, expr: &Expr, operand: &Expr, field: &Name) -> Checked {
        let parent = self.expr(operand);
        self.field(operand, &parent.ty, &field.text, field.span.clone(), true);

        let mut checked = self.result(expr, Type::Bool, [&parent]);
        let test = format!(".?{}", self.text(&field.span));
        self.extend_chains(&mut checked, operand, expr, &test, ".hasValue()");
        self.note_test(&mut checked, &parent, &field.text);
        checked
    }

    /// Records that `checked` is true only if `parent` has the field `name`.
    pub(super) fn note_test(&mut self, checked: &mut Checked, parent: &Checked, name: &str) {
        checked.derive(parent, |value| {
            value.is_hollow().then_some(Constant::Bool(false))
        });
        let place = self.places.intern(Some(parent.place), name);
        checked.note(place, Constant::Bool(false));
    }

    pub(super) fn index(
        &mut self,
        expr: &Expr,
        operand: &Expr,
        index: &Expr,
        is_optional: bool,
    ) -> Checked {
        let (parent, key) = (self.expr(operand), self.expr(index));
        let container = parent.ty.unwrapped();
        let written = self.text(&index.span).to_owned();
        if let Some(Constant::Text(name)) = &key.constant {
            let step = Step {
                name,
                span: index.span.clone(),
                is_optional,
                optional_form: format!("[?{written}]"),
                guard: format!("{written} in {}", self.text(&operand.span)),
            };
            return self.step(expr, operand, &parent, step);
        }

        let found = container.project(|member| match member {
            Type::List(element) if key.ty.is_comparable_with(&Type::Int) => {
                Some(Type::clone(element))
            }
            Type::Map(map) if key.ty.is_comparable_with(&map.key()) => Some(map.value()),
            _ => None,
        });
        let ty = found.unwrap_or_else(|| {
            let message = format!("{container} cannot be indexed by {}", key.ty);
            self.error(Issue::new(index.span.clone(), message));
            Type::Dyn
        });

        let place = self
            .places
            .intern(Some(parent.place), format!("[{written}]"));
        let mut checked = Checked::new(ty, place);
        checked.include(&parent, &Guards::default());
        let ending = or_value(&checked.ty);
        self.extend_chains(
            &mut checked,
            operand,
            expr,
            &format!("[?{written}]"),
            ending,
        );
        checked.include(&key, &Guards::default());
        if is_optional || parent.ty.is_optional() {
            checked.make_optional(&parent, true);
        }
        checked
    }

    fn step(&mut self, expr: &Expr, operand: &Expr, parent: &Checked, step: Step<'_>) -> Checked {
        // Once a chain is optional, it stays so.
        let is_optional = step.is_optional || parent.ty.is_optional();
        let found = self.field(operand, &parent.ty, step.name, step.span, is_optional);
        let mut checked = Checked::new(found.ty, self.places.intern(Some(parent.place), step.name));
        checked.schema = found.schema;
        checked.include(parent, &Guards::default());

        let ending = if is_optional {
            ""
        } else {
            or_value(&checked.ty)
        };
        self.extend_chains(&mut checked, operand, expr, &step.optional_form, ending);
        if is_optional {
            let may_be_absent = found.may_be_absent || parent.ty.unwrapped().is_unknown();
            checked.make_optional(parent, may_be_absent);
        } else if found.may_be_absent {
            let form = format!("{}{}", self.text(&operand.span), step.optional_form);
            checked.reads.push(Read {
                place: checked.place,
                source: self.source,
                span: expr.span.clone(),
                text: self.text(&expr.span).into(),
                guard: step.guard.into(),
                chain_end: expr.span.end,
                safe_form: Some((form.into(), ending)),
            });
        }
        checked
    }

    /// Carries the advice for earlier steps of a chain through one more step.
    fn extend_chains(
        &self,
        checked: &mut Checked,
        operand: &Expr,
        expr: &Expr,
        step: &str,
        ending: &'static str,
    ) {
        for read in &mut checked.reads {
            if (read.source, read.chain_end) == (self.source, operand.span.end)
                && let Some(safe_form) = &mut read.safe_form
            {
                *safe_form = (format!("{}{step}", safe_form.0).into(), ending);
                read.chain_end = expr.span.end;
            }
        }
    }

    fn field(
        &mut self,
        operand: &Expr,
        parent: &Type,
        name: &str,
        span: Range<usize>,
        is_tolerant: bool,
    ) -> Found {
        let parent = parent.unwrapped();
        parent.field(name).unwrap_or_else(|| {
            let issue = self.no_such_field(operand, &parent, name, span);
            self.report(
                issue,
                if is_tolerant {
                    Gravity::Futile
                } else {
                    Gravity::Wrong
                },
            );
            Found::certain(Type::Dyn)
        })
    }

    fn no_such_field(
        &self,
        operand: &Expr,
        parent: &Type,
        name: &str,
        span: Range<usize>,
    ) -> Issue {
        let owner = self.text(&operand.span);
        if !parent.overlaps(&Type::map(Type::Dyn, Type::Dyn)) {
            let message = format!("`{owner}` is {parent}, which has no field `{name}`");
            let hint = "pick an element with `[0]`, or look at each with `exists`, `all` or `map`";
            return Issue::new(span, message).with_hint(parent.element().map(|_| hint.to_owned()));
        }

        let mut names: Vec<_> = parent.maps().flat_map(MapType::field_names).collect();
        names.sort_unstable();
        names.dedup();
        let listed = (1..=MAX_LISTED).contains(&names.len());
        let hint = did_you_mean(name, names.iter().copied())
            .or_else(|| listed.then(|| format!("its fields are {}", names.join(", "))));
        Issue::new(span, format!("unknown field `{name}` in `{owner}`")).with_hint(hint)
    }
}

impl Checked {
    /// Turns a step down from `parent` into an optional one.
    fn make_optional(&mut self, parent: &Self, may_be_absent: bool) {
        let may_be_empty = may_be_absent || parent.ty.may_be_empty();
        self.ty = Type::optional_if(may_be_empty, self.ty.clone());
        self.derive(parent, |value| value.is_hollow().then_some(Constant::None));
        if may_be_absent {
            self.note(self.place, Constant::None);
        }
    }
}

impl Type {
    fn maps(&self) -> impl Iterator<Item = &MapType> {
        self.members().iter().filter_map(|member| match member {
            Self::Map(map) => Some(&**map),
            _ => None,
        })
    }

    /// The field `name`, if any member may have it.
    pub(super) fn field(&self, name: &str) -> Option<Found> {
        if self.is_unknown() {
            return Some(Found::certain(Self::Dyn));
        }
        // The `{}` of `orValue({})` has no field: it neither hides a misspelling nor guards a read.
        let (hollow, maps): (Vec<_>, Vec<_>) = self.maps().partition(|map| map.is_hollow());
        if maps.is_empty() && !hollow.is_empty() {
            return Some(Found::certain(Self::Dyn));
        }
        let found = maps.iter().filter_map(|map| map.field(name));
        let mut found = found.reduce(|left, right| Found {
            ty: Self::one_of([left.ty, right.ty]),
            may_be_absent: left.may_be_absent || right.may_be_absent,
            schema: left
                .schema
                .filter(|schema| right.schema.as_ref() == Some(schema)),
        })?;
        found.may_be_absent |= !hollow.is_empty();
        Some(found)
    }

    /// The keys and the values of a map.
    pub(super) fn entries(&self) -> Option<(Self, Self)> {
        let part = |of: fn(&MapType) -> Self| self.project(|member| member.maps().next().map(of));
        part(MapType::key).zip(part(MapType::value))
    }

    /// The same type, known to have the field `name` of the type `ty`.
    pub(super) fn with_field(&self, name: &str, ty: &Self) -> Self {
        let extended = self.project(|member| {
            let map = member.maps().next()?;
            let others = map.known.iter().filter(|(other, _)| other != name).cloned();
            let known = others.chain([(name.to_owned(), ty.clone())]).collect();
            Some(Self::with_known(known, map.rest.clone()))
        });
        extended.unwrap_or(Self::Dyn)
    }

    /// The same type, known to have every field along `path`.
    pub(super) fn having(&self, path: &[&str]) -> Self {
        let narrow = |member: &Self| match (member, path) {
            (Self::Optional { value, .. }, _) => Some(Self::optional_if(false, value.having(path))),
            (Self::Map(map), [name, rest @ ..]) => {
                Some(member.with_field(name, &map.field(name)?.ty.having(rest)))
            }
            _ => Some(member.clone()),
        };
        self.project(narrow).unwrap_or_else(|| self.clone())
    }
}

impl MapType {
    fn is_hollow(&self) -> bool {
        self.known.is_empty() && self.key() == Type::nothing()
    }

    fn field(&self, name: &str) -> Option<Found> {
        if let Some((_, ty)) = self.known.iter().find(|(known, _)| known == name) {
            return Some(Found::certain(ty.clone()));
        }
        match &self.rest {
            Rest::Schema(schema) => schema.field(name).map(|field| Found {
                ty: Type::from(&field.schema),
                may_be_absent: !field.always_present,
                schema: Some(field.schema),
            }),
            // Whoever built the map knows its keys better than the checker does.
            Rest::Entries(_, value) => Some(Found::certain(value.clone())),
        }
    }

    fn field_names(&self) -> Vec<&str> {
        let mut names = match &self.rest {
            Rest::Schema(schema) => schema.field_names(),
            Rest::Entries(..) => Vec::new(),
        };
        names.extend(self.known.iter().map(|(name, _)| name.as_str()));
        names
    }
}

impl Found {
    fn certain(ty: Type) -> Self {
        Self {
            ty,
            may_be_absent: false,
            schema: None,
        }
    }
}
