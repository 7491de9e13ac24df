//! Mistakes under the config's `plugins` key.

use serde_json::json;

use crate::harness::try_host;

#[test]
fn a_mistake_is_refused_before_any_call() {
    let hook = json!({"event": "scale", "phase": "before", "fail": "open"});
    for (enabled, cause) in [
        (json!([{"name": "a,b=c"}]), "DNS label"),
        (
            json!([{"name": "a"}, {"name": "a"}]),
            "plugin is listed twice",
        ),
        (
            json!([{"name": "a", "hooks": [hook, hook]}]),
            "event is listed twice",
        ),
        (
            json!([{"name": "a", "address": "https://a:1"}]),
            "HOST:PORT",
        ),
        (json!([{"name": "a", "timeout": "0s"}]), "above 0s"),
        (json!([{"name": "a", "timeout": "1h"}]), "at most 300s"),
        (
            json!([{"name": "a", "proposes": ["p/a"]}]),
            "`diagnoses: true`",
        ),
    ] {
        let error = try_host(json!({ "enabled": enabled })).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
