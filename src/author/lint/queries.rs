//! The types of a query's arguments and of its answer.

use crate::engine::query::promql::{Template, Wanted};
use crate::language::cel::check::Type;
use crate::language::schema::{Schema, builtin};
use crate::supply::pack::Cel;
use crate::supply::pack::query::Form;

/// `object` is the type of the objects that it names, if it names any.
pub(super) fn answer_type(form: Form<'_>, object: Type) -> Type {
    match form {
        Form::Get(_) | Form::Referenced(_) | Form::Owner(_) => Type::optional(object),
        Form::List(_) => Type::list(object),
        Form::Events(_) => {
            let event = builtin::named("core.v1.Event").unwrap_or(Schema::Any);
            Type::list(Type::from(&event))
        }
        Form::Logs(_) => Type::list(Type::String),
        Form::Promql(_) => {
            let labels = ("labels".to_owned(), Type::map(Type::String, Type::String));
            let fields = vec![labels, ("value".to_owned(), Type::Double)];
            Type::list(Type::record(fields, Schema::object(Vec::new(), None)))
        }
    }
}

/// A query's expressions other than `where`, each with its key and the type that it must give.
pub(super) fn arguments(form: Form<'_>) -> Vec<(&Cel, &'static str, Type)> {
    let map = || Type::map(Type::Dyn, Type::Dyn);
    let all = match form {
        Form::Get(get) => vec![
            (Some(get.name), "`name`", Type::String),
            (get.namespace, "`namespace`", Type::String),
        ],
        Form::Referenced(get) => vec![(Some(get.reference), "`reference`", map())],
        Form::List(list) => vec![
            (list.namespace.as_ref(), "`namespace`", Type::String),
            (list.labels.as_ref(), "`labels`", map()),
            (list.selector.as_ref(), "`selector`", map()),
            (list.owned_by.as_ref(), "`ownedBy`", map()),
        ],
        Form::Owner(owner) => vec![(owner.of.as_ref(), "`of`", map())],
        Form::Events(events) => vec![(events.of.as_ref(), "`of`", map())],
        Form::Logs(logs) => vec![
            (logs.of.as_ref(), "`of`", map()),
            (logs.container.as_ref(), "`container`", Type::String),
        ],
        Form::Promql(promql) => {
            let names = Vec::from_iter(promql.params.iter().map(|(name, _)| name.as_str()));
            // A malformed template is the compiler's to refuse.
            let template = Template::parse(&promql.template, &names).ok();
            let params = promql.params.iter().enumerate().map(|(at, (_, text))| {
                let wanted = template.as_ref().and_then(|it| it.wants(at));
                (
                    Some(text),
                    "this hole's value",
                    wanted.map_or(Type::Dyn, filling),
                )
            });
            let labels = promql.matching.iter();
            params
                .chain(labels.map(|(_, text)| (Some(text), "a value", Type::Dyn)))
                .collect()
        }
    };
    let given = all
        .into_iter()
        .filter_map(|(text, what, ty)| Some((text?, what, ty)));
    given.collect()
}

/// The types that can fill a hole of a PromQL template.
fn filling(wanted: Wanted) -> Type {
    let others = match wanted {
        Wanted::Label => vec![Type::String],
        Wanted::Duration => vec![Type::Duration, Type::String],
        Wanted::Number => vec![Type::Duration],
    };
    Type::one_of(
        others
            .into_iter()
            .chain([Type::Int, Type::Uint, Type::Double]),
    )
}
