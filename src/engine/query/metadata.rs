//! Reads what names an object and its owners, whatever shape the value has.

use crate::language::cel::Value;

/// A field that is text, and is not empty.
pub(super) fn text<'a>(map: Value<'a>, field: &str) -> Option<&'a str> {
    map.field(field)?.as_str().filter(|text| !text.is_empty())
}

pub(super) fn metadata<'a>(object: Value<'a>, field: &str) -> Option<&'a str> {
    text(object.field("metadata")?, field)
}

/// The `ownerReferences` of an object.
pub(super) fn references<'a>(object: Value<'a>) -> impl Iterator<Item = Value<'a>> {
    let references = object
        .field("metadata")
        .and_then(|it| it.field("ownerReferences"));
    let list = match references {
        Some(Value::List(list)) => Some(list),
        _ => None,
    };
    list.into_iter().flat_map(|list| list.iter())
}
