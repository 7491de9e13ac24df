//! Reads what names an object and its owners, whatever shape the value has.

use crate::language::cel::Value;
use crate::language::object::Key;

/// A field that is text, and is not empty.
#[inline]
pub(super) fn text<'a>(map: Value<'a>, field: &Key) -> Option<&'a str> {
    map.at(field)?.as_str().filter(|text| !text.is_empty())
}

#[inline]
pub(super) fn metadata<'a>(object: Value<'a>, field: &Key) -> Option<&'a str> {
    text(object.at(Key::METADATA)?, field)
}

/// The `ownerReferences` of an object.
#[inline]
pub(super) fn references<'a>(object: Value<'a>) -> impl Iterator<Item = Value<'a>> {
    let metadata = object.at(Key::METADATA);
    let list = match metadata.and_then(|it| it.at(Key::OWNER_REFERENCES)) {
        Some(Value::List(list)) => Some(list),
        _ => None,
    };
    (0..).map_while(move |index| list?.get(index))
}
