//! Reads loosely typed JSON, in which anything may be absent.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// The elements of the list at `pointer`. There are none if no list is there.
pub(crate) fn items_at<'v>(json: &'v Value, pointer: &str) -> std::slice::Iter<'v, Value> {
    let list = json.pointer(pointer).and_then(Value::as_array);
    list.map(|list| list.iter()).unwrap_or_default()
}

/// The text at `pointer`, which is empty if no text is there.
pub(crate) fn text_at<'v>(json: &'v Value, pointer: &str) -> &'v str {
    let text = json.pointer(pointer).and_then(Value::as_str);
    text.unwrap_or_default()
}

/// Removes each member of a map that is null, at any depth.
pub(crate) fn drop_nulls(json: &mut Value) {
    match json {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Reads a list whose absence means "all". A key with no value, as left by commenting out the
/// list's last item, must not mean that.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    list: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(list).map(Some)
}
