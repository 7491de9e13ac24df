//! Input: an action's path, the value of its parameters, and an object as JSON, a line each.
#![no_main]

use celpack::fuzzing::Path;
use celpack_fuzz::parts;
use serde_json::{Map, Value, json};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [text, value, object] = parts(input, b'\n').map(String::from_utf8_lossy);
    let Ok(path) = Path::parse(&text) else {
        return;
    };
    assert_round_trip(&path);

    let key = serde_json::from_str(&value).unwrap_or_else(|_| json!(value));
    let names = path.steps().into_iter().filter_map(|(_, pick)| pick?.err());
    let params = Map::from_iter(names.map(|name| (name.to_owned(), key.clone())));
    let Some(bound) = path.bind(&params) else {
        return assert!(!params.is_empty());
    };
    assert_round_trip(&bound);

    // A parameter picks an element, and does nothing else.
    let key = key_text(&key);
    let expected = path.steps().into_iter().map(|(name, pick)| match pick {
        Some(Err(_)) => (name, Some(Ok(key.as_deref().unwrap()))),
        _ => (name, pick),
    });
    assert_eq!(bound.steps(), Vec::from_iter(expected));

    let fitting = (bound.steps().into_iter()).rfold(json!(1), |inner, step| match step {
        (name, None) => json!({ name: inner }),
        (name, Some(value)) => {
            let mut element = inner;
            element[name] = json!(value.unwrap());
            json!([null, {}, element])
        }
    });
    for object in [fitting, serde_json::from_str(&object).unwrap_or_default()] {
        assert_eq!(bound.locate(&object), walk(&bound, &object));
    }
});

/// A path is stored, and shown to a person, as its text.
fn assert_round_trip(path: &Path) {
    let text = path.text();
    assert_eq!(Path::parse(&text).as_ref(), Ok(path), "{text}");
    assert!(!text.contains(char::is_control), "{text:?}");
}

fn walk<'a>(path: &Path, object: &'a Value) -> Option<(Vec<String>, Option<&'a Value>)> {
    let (mut tokens, mut here) = (Vec::new(), Some(object));
    for (name, pick) in path.steps() {
        here = if let Some(wanted) = pick {
            let list = here?.as_array()?;
            let matches = |at: &usize| key_text(&list[*at][name]).as_deref() == wanted.ok();
            let [at] = Vec::from_iter((0..list.len()).filter(matches))[..] else {
                return None;
            };
            tokens.push(at.to_string());
            list.get(at)
        } else {
            tokens.push(name.to_owned());
            match here {
                Some(map) => map.as_object()?.get(name).filter(|value| !value.is_null()),
                None => None,
            }
        };
    }
    Some((tokens, here))
}

fn key_text(value: &Value) -> Option<String> {
    let int = || value.as_i64().map(|int| int.to_string());
    value.as_str().map(str::to_owned).or_else(int)
}
