//! The macros that bind variables.

use super::presence::{Constant, Guards, Place};
use super::types::Type;
use super::{Checked, Checker, unwrap_hint};
use crate::language::cel::Issue;
use crate::language::cel::ast::{BindForm, Comprehension, Expr, LoopForm, Name};

impl Checker {
    pub(super) fn comprehension(&mut self, expr: &Expr, each: &Comprehension) -> Checked {
        let range = self.expr(&each.range);
        let outer = self.locals.len();
        let (first, last) = self.bind_elements(each, &range);

        let filter = each
            .filter
            .as_ref()
            .map(|filter| self.condition(filter, "a filter"));
        let mut passed = Guards::default();
        if let Some(filter) = &filter {
            passed.assume(filter);
            let narrowed = self.narrow(&last, &passed);
            if let Some((_, variable)) = self.locals.last_mut() {
                variable.ty = narrowed;
            }
        }
        let body = match each.form {
            LoopForm::All | LoopForm::Exists | LoopForm::ExistsOne | LoopForm::Filter => {
                self.condition(&each.body, "a macro's condition")
            }
            _ => self.expr(&each.body),
        };
        self.locals.truncate(outer);

        let (ty, if_empty) = match each.form {
            LoopForm::All => (Type::Bool, Constant::Bool(true)),
            LoopForm::Exists | LoopForm::ExistsOne => (Type::Bool, Constant::Bool(false)),
            LoopForm::Filter => (Type::list(self.kept(&last, &body)), Constant::Empty),
            LoopForm::Map => (Type::list(body.ty.clone()), Constant::Empty),
            LoopForm::SortBy => (Type::list(last.ty.clone()), Constant::Empty),
            LoopForm::TransformMap => (Type::map(first, body.ty.clone()), Constant::Empty),
            LoopForm::TransformMapEntry => (Type::map(Type::Dyn, Type::Dyn), Constant::Empty),
        };
        let mut checked = self.result(expr, ty, [&range]);
        checked.derive(&range, |value| {
            (*value == Constant::Empty).then(|| if_empty.clone())
        });

        let mut entered = range.guards(&Constant::Empty);
        if let Some(filter) = &filter {
            checked.include(filter, &entered);
        }
        entered.0.extend(passed.0);
        checked.include(&body, &entered);
        self.note_body(&mut checked, each.form, &body, last.place);
        checked
    }

    /// Brings a loop's variables into scope. Gives the type of the first, and all of the last.
    fn bind_elements(&mut self, each: &Comprehension, range: &Checked) -> (Type, Checked) {
        let variable = |is_value: bool| {
            range.ty.project(|member| match member {
                Type::List(element) if is_value || each.second.is_none() => {
                    Some(Type::clone(element))
                }
                Type::List(_) => Some(Type::Int),
                Type::Map(map) if is_value => Some(map.value()),
                Type::Map(map) => Some(map.key()),
                _ => None,
            })
        };
        let first = variable(false).unwrap_or_else(|| {
            let message = format!("a macro needs a list or a map, not {}", range.ty);
            self.error(
                Issue::new(each.range.span.clone(), message).with_hint(unwrap_hint(&range.ty)),
            );
            Type::Dyn
        });

        // Successive loops over one list share a place, so `all` can guard a later `exists`.
        let mut bind = |name: &Name, ty: Type| {
            let place = self
                .places
                .intern(Some(range.place), format!("[*{}]", self.locals.len()));
            self.locals
                .push((name.text.clone(), Checked::new(ty.clone(), place)));
            Checked::new(ty, place)
        };
        let mut last = bind(&each.first, first.clone());
        if let Some(second) = &each.second {
            last = bind(second, variable(true).unwrap_or(Type::Dyn));
        }
        (first, last)
    }

    /// Lifts the facts about a loop's condition to the loop.
    fn note_body(&self, checked: &mut Checked, form: LoopForm, body: &Checked, element: Place) {
        for place in body.guards(&Constant::Bool(false)).0 {
            match (form, self.places.path(element, place).is_some()) {
                (LoopForm::All, true) | (LoopForm::Exists | LoopForm::ExistsOne, false) => {
                    checked.note(place, Constant::Bool(false));
                }
                (LoopForm::Filter, false) => checked.note(place, Constant::Empty),
                _ => {}
            }
        }
    }

    /// The type of the elements for which `condition` is true.
    pub(crate) fn kept(&self, element: &Checked, condition: &Checked) -> Type {
        self.narrow(element, &condition.guards(&Constant::Bool(false)))
    }

    fn narrow(&self, value: &Checked, guards: &Guards) -> Type {
        let paths = guards
            .0
            .iter()
            .filter_map(|place| self.places.path(value.place, *place));
        paths.fold(value.ty.clone(), |ty, path| ty.having(&path))
    }

    pub(super) fn bind(
        &mut self,
        expr: &Expr,
        form: BindForm,
        variable: &Name,
        [value_expr, body_expr]: [&Expr; 2],
    ) -> Checked {
        let value = self.expr(value_expr);
        let bound = match form {
            BindForm::Bind => value.clone(),
            _ => Checked {
                schema: value.schema.clone(),
                ..Checked::new(
                    self.content_of(value_expr, "what is mapped", &value.ty),
                    value.place,
                )
            },
        };
        self.locals.push((variable.text.clone(), bound));
        let body = self.expr(body_expr);
        self.locals.pop();

        let content = match form {
            BindForm::Bind => return body,
            BindForm::OptMap => body.ty.clone(),
            BindForm::OptFlatMap => {
                self.content_of(body_expr, "the result of `optFlatMap`", &body.ty)
            }
        };
        let may_be_empty = form == BindForm::OptFlatMap || value.ty.may_be_empty();
        let mut checked = self.result(expr, Type::optional_if(may_be_empty, content), [&value]);
        checked.include(&body, &value.guards(&Constant::None));
        checked.derive(&value, |value| {
            (*value == Constant::None).then_some(Constant::None)
        });
        checked.derive(&body, |value| Some(value.clone()));
        checked
    }
}
