//! Input: a time zone, a time and any text, on a line each. The text goes to every helper that
//! parses what an object holds.
#![no_main]

use celpack::object::Object;
use celpack_fuzz::{compile, evaluate, parts};
use serde_json::{Value, json};

/// Each must be true wherever it has a value.
const LAWS: [&str; 6] = [
    "object.text.parseTime() == optional.of(timestamp(object.text))",
    "object.text.parseTime().optMap(t, string(t).parseTime() == optional.of(t)).orValue(true)",
    // A run is later, on a whole minute, and the next from any moment before it.
    "cel.bind(after, timestamp(object.time), cron.next(object.text, after, object.zone).optMap(run,
        run > after && (object.text.contains('@every') || (
            (object.text.contains('TZ=') || run.getSeconds(object.zone) == 0)
            && [run - duration('1ns'), after + duration(string(int(run - after) / 2) + 'ns')].all(t,
                cron.next(object.text, t, object.zone) == optional.of(run))))).orValue(true))",
    "object.time.captures(object.text)[?0].orValue('') == object.time.find(object.text)",
    "object.time.capturesAll(object.text).map(m, m[0]) == object.time.findAll(object.text)",
    "object.time.captures(object.text).all(group, object.time.find(object.text).contains(group))",
];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [zone, time, text] = parts(input.as_bytes(), b'\n').map(String::from_utf8_lossy);
    let json = json!({"apiVersion": "v1", "kind": "X", "zone": zone, "time": time, "text": text});
    let object = Object::from_value(&json).unwrap();
    let value_of = |source| evaluate(&compile(source).unwrap(), &object);

    for law in LAWS {
        if let Some(Ok(holds)) = value_of(law) {
            assert_eq!(holds, true, "{law}");
        }
    }
    if let Some(parsed) = value_of("object.text.parseJSON().hasValue()") {
        let expected = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
        assert_eq!(parsed.unwrap(), expected.is_ok_and(|json| !json.is_null()));
    }
});
