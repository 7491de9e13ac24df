//! The types of the kinds that a pack names.

use std::collections::HashMap;

use crate::Error;
use crate::author::Review;
use crate::base::error::did_you_mean;
use crate::base::yaml::Spanned;
use crate::language::cel::check::Type;
use crate::language::schema::{Schemas, builtin, split};
use crate::supply::pack::Documents;
use crate::supply::pack::query::Form;

/// An API version and a kind, as a document spells them.
pub(super) type KindName<'a> = (&'a Spanned<String>, &'a Spanned<String>);

pub(super) struct Kinds<'a>(HashMap<(&'a str, &'a str), Type>);

impl<'a> Kinds<'a> {
    pub(super) fn look_up(
        documents: &'a Documents,
        schemas: &Schemas,
        review: &mut Review,
    ) -> Self {
        let mut types = HashMap::new();
        for (api_version, kind) in names(documents) {
            let versions = schemas.versions(api_version, kind).unwrap_or_else(|error| {
                review.error(error);
                Vec::new()
            });
            if !versions.is_empty() {
                let ty = Type::one_of(versions.iter().map(Type::from));
                types.insert((api_version.as_str(), kind.as_str()), ty);
            } else if let Some(warning) = doubt(schemas, (api_version, kind)) {
                review.warn(warning);
            } else if **api_version != "*" && **kind != "*" {
                review.skip(format!("{api_version} {kind}"));
            }
        }
        Self(types)
    }

    pub(super) fn type_of(&self, (api_version, kind): KindName<'_>) -> Type {
        let found = self.0.get(&(api_version.as_str(), kind.as_str()));
        found.cloned().unwrap_or(Type::Dyn)
    }
}

/// Every mention of a kind whose objects an expression can see.
pub(super) fn names(documents: &Documents) -> impl Iterator<Item = KindName<'_>> {
    let detected = documents
        .detections
        .iter()
        .flat_map(|rule| rule.resource.iter());
    let changed = documents.actions.iter().map(|action| &action.resource);
    let queried = documents
        .queries
        .iter()
        .flat_map(|query| query.form().map(Form::kinds).unwrap_or_default());
    (detected.map(|name| (&name.api_version, &name.kind)))
        .chain(changed.map(|name| (&name.api_version, &name.kind)))
        .chain(queried)
}

/// For a kind that is only named, and whose fields nothing reads.
pub(super) fn check_spelling(schemas: &Schemas, name: KindName<'_>, review: &mut Review) {
    let is_unknown = schemas
        .versions(name.0, name.1)
        .is_ok_and(|it| it.is_empty());
    if is_unknown && let Some(warning) = doubt(schemas, name) {
        review.warn(warning);
    }
}

/// A warning, if an unknown kind looks like a slip for a known one. A rule for it would never run.
fn doubt(schemas: &Schemas, (api_version, kind): KindName<'_>) -> Option<Error> {
    if **kind == "*" {
        return None;
    }
    let (group, _) = split(api_version);
    if let Some(known) = schemas.definitions(group, kind).ok()?.first() {
        let warning = api_version.error(format!("{kind} has no such version"));
        return Some(warning.with_hint(format!("there is `{}`", known.version)));
    }

    let added = schemas.added().flatten().flatten();
    let mut known: Vec<(&str, &str)> = added.map(|d| (&*d.group, &*d.kind)).collect();
    known.extend(builtin::kinds().map(|(group, kind)| -> (&str, &str) { (group, kind) }));
    let siblings = known.iter().filter(|(other, _)| *other == group);
    let misspelt = did_you_mean(kind, siblings.map(|(_, kind)| *kind));

    let is_builtin = builtin::kinds().any(|(other, _)| other == group);
    let context = known
        .iter()
        .find(|(_, other)| is_builtin && *other == **kind);
    let misplaced = context.map(|(group, _)| match *group {
        "" => "it is in `v1`".to_owned(),
        group => format!("it is in the group `{group}`"),
    });
    let warning = kind.error(format!("`{api_version}` has no kind `{kind}`"));
    misplaced.or(misspelt).map(|hint| warning.with_hint(hint))
}
