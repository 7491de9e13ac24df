//! Calls of named functions, against the signatures in the library's table.

use std::sync::Arc;

use super::presence::{Constant, Read};
use super::types::Type;
use super::{Checked, Checker, unwrap_hint};
use crate::language::cel::ast::{Expr, Name};
use crate::language::cel::function::{Body, Function, Signature, Style, Type as Pattern};
use crate::language::cel::{Definition, Issue, library};
use crate::language::schema::{Schema, builtin};

const SELECT_OPTIONALLY: &str = "select with `.?` to get an optional, as in `object.?status`";

/// To their signatures, a pod spec is any map.
const OF_POD_SPECS: [&str; 3] = ["selectsNode", "tolerates", "toleratesNode"];

impl Checker {
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        target: Option<&Expr>,
        name: &Name,
        args: &[Expr],
    ) -> Checked {
        let values: Vec<_> = target
            .into_iter()
            .chain(args)
            .map(|arg| self.expr(arg))
            .collect();
        let mut checked = self.result(expr, Type::Dyn, &values);
        let function = library::find(&name.text, Style::of_call(target.is_some()));
        let Some(function) = function.filter(|function| function.takes(values.len())) else {
            return checked;
        };

        let fitting = function
            .signatures
            .iter()
            .filter_map(|each| apply(function, each, &values));
        let results: Vec<_> = fitting.collect();
        if let (true, Body::Or | Body::OrValue, [operand, _]) =
            (results.is_empty(), function.body, values.as_slice())
            && !operand.ty.is_optional()
        {
            // As on the API server, such an operand is its own result.
            let message = format!(
                "`{}` has no effect on {}, which is not an optional",
                name.text, operand.ty
            );
            self.warn(
                Issue::new(name.span.clone(), message).with_hint(SELECT_OPTIONALLY.to_owned()),
            );
            return operand.clone();
        }
        if results.is_empty() {
            self.error(no_overload(function, name, &values));
            return checked;
        }
        checked.ty = Type::one_of(results);

        match (function.body, target, values.as_slice()) {
            (Body::Value, Some(target), [optional]) => {
                self.value(&mut checked, expr, target, optional)
            }
            (Body::OrValue, _, [optional, default]) => {
                self.or_value(&mut checked, expr, optional, default)
            }
            (Body::HasValue, _, [optional]) => checked.derive(optional, |value| {
                (*value == Constant::None).then_some(Constant::Bool(false))
            }),
            (_, Some(target), [first, _])
                if OF_POD_SPECS.contains(&function.name) && is_whole_object(&first.ty) =>
            {
                let message = format!("`{}` takes a pod spec, not a whole object", function.name);
                self.error(
                    Issue::new(target.span.clone(), message)
                        .with_hint("add `.podSpec()`".to_owned()),
                );
            }
            (_, _, [first, rest @ ..]) => checked.refine_call(function.name, first, rest),
            _ => {}
        }
        checked
    }

    /// Checks a function's body with the types of this call's arguments.
    pub(super) fn enter(
        &mut self,
        expr: &Expr,
        definition: &Arc<Definition>,
        args: &[Expr],
    ) -> Checked {
        let values: Vec<_> = args.iter().map(|arg| self.expr(arg)).collect();
        let caller = (self.source, self.call, self.locals.len());
        self.call = Some(self.place_of(expr));
        self.locals
            .extend(definition.inputs.iter().cloned().zip(values));
        self.entered.push(Arc::clone(definition));
        let body = self.check(&definition.body);
        self.locals.truncate(caller.2);
        (self.source, self.call, _) = caller;
        body
    }

    fn value(&self, checked: &mut Checked, expr: &Expr, target: &Expr, optional: &Checked) {
        (checked.place, checked.schema) = (optional.place, optional.schema.clone());
        let text = self.text(&target.span);
        for place in optional.guards(&Constant::None).0 {
            checked.reads.push(Read {
                place,
                source: self.source,
                span: expr.span.clone(),
                text: text.into(),
                guard: format!("{text}.hasValue()").into(),
                chain_end: expr.span.end,
                safe_form: None,
            });
        }
    }

    fn or_value(
        &mut self,
        checked: &mut Checked,
        expr: &Expr,
        optional: &Checked,
        default: &Checked,
    ) {
        (checked.place, checked.schema) = (optional.place, optional.schema.clone());
        checked.derive(optional, |value| match value {
            Constant::None => default.constant.clone(),
            other => Some(other.clone()),
        });

        let content = optional.ty.unwrapped();
        if !content.is_comparable_with(&default.ty) {
            let message = format!("the value is {content}, but its stand-in is {}", default.ty);
            self.warn(Issue::new(expr.span.clone(), message));
        }
    }
}

impl Checked {
    /// Adds what a signature cannot say.
    fn refine_call(&mut self, name: &str, first: &Self, rest: &[Self]) {
        let is_blank =
            |value: &Constant| *value == Constant::Empty || *value == Constant::Text("".into());
        match name {
            "size" => self.derive(first, |value| {
                is_blank(value).then_some(Constant::Number(0.0))
            }),
            "contains" | "endsWith" | "matches" | "startsWith" | "isQuantity" => {
                self.derive(first, |value| {
                    is_blank(value).then_some(Constant::Bool(false))
                });
            }
            "dyn" | "lowerAscii" | "trim" | "upperAscii" => {
                self.derive(first, |value| Some(value.clone()))
            }
            "or" => {
                self.ty = Type::optional_if(
                    rest.iter()
                        .all(|or| or.ty.may_be_empty() || or.ty.is_unknown()),
                    self.ty.unwrapped(),
                )
            }
            "flatten" if rest.is_empty() => {
                let flat = |member: &Type| member.element().or(Some(member.clone()));
                let element = first.ty.element().and_then(|element| element.project(flat));
                self.ty = Type::list(element.unwrap_or(Type::Dyn));
            }
            "optional.of" => self.ty = Type::optional_if(false, first.ty.clone()),
            "condition" => self.ty = Type::optional(condition_of(&first.ty.unwrapped())),
            "podSpec" => {
                let spec = builtin::named("core.v1.PodSpec").unwrap_or(Schema::Any);
                self.ty = Type::optional(Type::from(&spec));
            }
            _ => {}
        }
    }
}

fn is_whole_object(ty: &Type) -> bool {
    let kind = ty.unwrapped().field("kind");
    kind.is_some_and(|kind| !kind.may_be_absent && kind.ty == Type::String)
}

/// What `object.condition(type)` holds: one of its conditions, with the status as a string.
fn condition_of(object: &Type) -> Type {
    let status = object.field("status");
    let conditions = status.and_then(|status| status.ty.field("conditions"));
    let element = conditions.and_then(|conditions| conditions.ty.element());
    let element = element.unwrap_or(Type::Dyn);
    element
        .with_field("type", &Type::String)
        .with_field("status", &Type::String)
}

/// The result of one overload, if it takes these arguments.
fn apply(function: &Function, signature: &Signature, values: &[Checked]) -> Option<Type> {
    let count = signature.params.len();
    if count != values.len() && !(function.is_variadic && count < values.len()) {
        return None;
    }
    let repeated = signature.params.last().into_iter().cycle();
    let mut bindings = Bindings::default();
    let mut pairs = signature.params.iter().chain(repeated).zip(values);
    let fits = pairs.all(|(pattern, value)| bindings.admit(pattern, &value.ty));
    fits.then(|| bindings.fill(&signature.result))
}

/// All that the variables `A` and `B` of a signature have stood for. Lists may be mixed, so the
/// types need not agree.
#[derive(Default)]
struct Bindings {
    a: Vec<Type>,
    b: Vec<Type>,
}

impl Bindings {
    fn admit(&mut self, pattern: &Pattern, ty: &Type) -> bool {
        match pattern {
            Pattern::A => self.a.push(ty.clone()),
            Pattern::B => self.b.push(ty.clone()),
            Pattern::List(element) => {
                return ty.element().is_some_and(|ty| self.admit(element, &ty));
            }
            Pattern::Optional(value) => {
                return ty.content().is_some_and(|ty| self.admit(value, &ty));
            }
            Pattern::Map(key, value) => {
                let fits = |(keys, values)| self.admit(key, &keys) && self.admit(value, &values);
                return ty.entries().is_some_and(fits);
            }
            scalar => return self.fill(scalar).overlaps(ty),
        }
        true
    }

    fn fill(&self, pattern: &Pattern) -> Type {
        match pattern {
            Pattern::Dyn => Type::Dyn,
            Pattern::A => Type::one_of(self.a.clone()),
            Pattern::B => Type::one_of(self.b.clone()),
            Pattern::Bool => Type::Bool,
            Pattern::Int => Type::Int,
            Pattern::Uint => Type::Uint,
            Pattern::Double => Type::Double,
            Pattern::String => Type::String,
            Pattern::Bytes => Type::Bytes,
            Pattern::Timestamp => Type::Timestamp,
            Pattern::Duration => Type::Duration,
            Pattern::Meta => Type::Opaque("type"),
            Pattern::Extension(name) => Type::Opaque(name),
            Pattern::List(element) => Type::list(self.fill(element)),
            Pattern::Map(key, value) => Type::map(self.fill(key), self.fill(value)),
            Pattern::Optional(value) => Type::optional(self.fill(value)),
        }
    }
}

fn no_overload(function: &Function, name: &Name, values: &[Checked]) -> Issue {
    let show = |mut types: Vec<String>| match function.style {
        Style::Receiver if !types.is_empty() => {
            let receiver = types.remove(0);
            format!("`{receiver}.{}({})`", function.name, types.join(", "))
        }
        _ => format!("`{}({})`", function.name, types.join(", ")),
    };
    let overloads: Vec<_> = (function.signatures.iter())
        .map(|each| {
            each.params
                .iter()
                .map(|param| Bindings::default().fill(param).to_string())
        })
        .map(|params| show(params.collect()))
        .collect();

    let wants_optional = !matches!(function.body, Body::Run(_));
    let hint = match values.first() {
        Some(first) if wants_optional && !first.ty.is_optional() => {
            Some(SELECT_OPTIONALLY.to_owned())
        }
        Some(first) if first.schema == Some(Schema::Time) && first.ty == Type::String => {
            Some("times in objects are strings: use `timestamp(...)`".to_owned())
        }
        _ if wants_optional => None,
        _ => values.iter().find_map(|value| unwrap_hint(&value.ty)),
    };
    let given = show(values.iter().map(|value| value.ty.to_string()).collect());
    Issue::new(name.span.clone(), format!("there is no {given}"))
        .with_hint(hint.unwrap_or_else(|| format!("there is {}", overloads.join(", "))))
}
