//! Redaction of structured values.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::settings::is_secret_flag;
use super::{MASK, Redactor, cut, is_secret_name};

impl Redactor {
    /// Redacts all text in `value`, keys included, and then cuts it to about `max_bytes` of JSON.
    pub(crate) fn redact_json(&self, value: &mut Value, max_bytes: usize) {
        self.hide(value);
        cut::json(value, max_bytes);
    }

    fn hide(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(redacted) = self.redact(text) {
                    *text = redacted;
                }
            }
            Value::Array(items) => self.hide_in_list(items),
            Value::Object(map) => self.hide_in_map(map),
            _ => {}
        }
    }

    fn hide_in_list(&self, items: &mut [Value]) {
        // Strings may be the lines of a log, with a key spread over them.
        let lines: Vec<&str> = items.iter().filter_map(Value::as_str).collect();
        let mut redacted = self.redact_lines(&lines).into_iter();

        let mut follows_secret_flag = false;
        for item in items {
            let flag = item.as_str().filter(|text| text.starts_with('-'));
            let is_secret = follows_secret_flag && flag.is_none();
            follows_secret_flag = flag.is_some_and(is_secret_flag);
            match item {
                Value::String(text) => *text = redacted.next().unwrap_or_default(),
                _ => self.hide(item),
            }
            if is_secret {
                mask(item);
            }
        }
    }

    fn hide_in_map(&self, map: &mut Map<String, Value>) {
        let name = map.get("name").and_then(Value::as_str);
        let is_secret_variable = name.is_some_and(is_secret_name);
        let mut renamed = Vec::new();
        for (key, value) in map.iter_mut() {
            if is_secret_name(key) || is_secret_variable && key == "value" {
                mask(value);
            }
            self.hide(value);
            if let Cow::Owned(redacted) = self.redact(key) {
                renamed.push((key.clone(), redacted));
            }
        }

        for (index, (key, mut redacted)) in renamed.into_iter().enumerate() {
            let value = map.remove(&key).unwrap_or_default();
            if map.contains_key(&redacted) {
                redacted = format!("{redacted} ({})", index + 1);
            }
            map.insert(redacted, value);
        }
    }
}

/// Hides a value that has a secret's name. A map is left to its own keys, as in
/// `secret: {secretName: tls}`, and so is what only says whether there is a secret.
fn mask(value: &mut Value) {
    match value {
        Value::String(text) if text.is_empty() => {}
        Value::String(_) | Value::Number(_) => *value = MASK.into(),
        Value::Array(items) => items.iter_mut().for_each(mask),
        _ => {}
    }
}
