//! Cuts redacted values to size, and shows where.

use serde_json::Value;

const ELLIPSIS: &str = "…";

/// Leaves at most `max_bytes`, the last of them an ellipsis if anything was cut.
pub(super) fn text(text: &mut String, max_bytes: usize) {
    if text.len() <= max_bytes {
        return;
    }
    text.truncate(text.floor_char_boundary(max_bytes.saturating_sub(ELLIPSIS.len())));
    if max_bytes >= ELLIPSIS.len() {
        text.push_str(ELLIPSIS);
    }
}

/// Keeps the start of `value`, and returns about how many bytes that takes.
///
/// The size may pass `max_bytes` by JSON's escapes, and by a note in each list or map that was cut.
pub(super) fn json(value: &mut Value, max_bytes: usize) -> usize {
    let mut used = "[]".len();
    match value {
        Value::String(string) => {
            text(string, max_bytes);
            used += string.len();
        }
        Value::Array(items) => {
            let count = items.len();
            items.retain_mut(|item| {
                let fits = used < max_bytes;
                if fits {
                    used += json(item, max_bytes - used) + ",".len();
                }
                fits
            });
            if items.len() < count {
                items.push(format!("{ELLIPSIS} {} more", count - items.len()).into());
            }
        }
        Value::Object(map) => {
            let count = map.len();
            map.retain(|key, item| {
                let with_key = used + key.len() + r#""":,"#.len();
                let fits = with_key < max_bytes;
                if fits {
                    used = with_key + json(item, max_bytes - with_key);
                }
                fits
            });
            if map.len() < count {
                map.insert(
                    ELLIPSIS.into(),
                    format!("{} more", count - map.len()).into(),
                );
            }
        }
        scalar => used = scalar.to_string().len(),
    }
    used
}
