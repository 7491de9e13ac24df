//! Each rule as a careful programmer would write it in Rust, over `serde_json::Value`.
//!
//! Constants and the regex are prepared once, nothing is cloned, and no cost is counted.

use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde_json::Value;

pub(crate) enum Rule {
    Condition(Box<dyn Fn(&Value) -> bool>),
    Strings(fn(&Value) -> Vec<String>),
}

pub(crate) fn rule(name: &str) -> Rule {
    Rule::Condition(match name {
        "field_compare" => Box::new(|o| o["status"]["phase"] != "Bound"),
        "int_compare" => Box::new(|o| {
            o["status"]["currentReplicas"].as_i64() >= o["spec"]["maxReplicas"].as_i64()
        }),
        "has_chain" => Box::new(
            |o| match (o.get("status"), o["spec"]["replicas"].as_i64()) {
                (Some(status), Some(wanted)) => status["availableReplicas"]
                    .as_i64()
                    .is_none_or(|available| available < wanted),
                _ => false,
            },
        ),
        "exists_condition" => Box::new(|o| {
            each(&o["status"]["conditions"]).any(|c| c["type"] == "Ready" && c["status"] == "False")
        }),
        "exists_crashloop" => Box::new(|o| {
            each(&o["status"]["containerStatuses"]).any(|s| {
                s["state"]["waiting"]["reason"] == "CrashLoopBackOff"
                    && s["restartCount"].as_i64() > Some(3)
            })
        }),
        "nested_exists" => Box::new(|o| {
            each(&o["spec"]["containers"])
                .any(|c| each(&c["env"]).any(|e| e["name"] == "DEBUG" && e["value"] == "true"))
        }),
        "all_limits" => Box::new(|o| {
            each(&o["spec"]["containers"]).all(|c| c["resources"]["limits"].get("memory").is_some())
        }),
        "filter_size" => Box::new(|o| {
            each(&o["status"]["conditions"])
                .filter(|c| c["status"] != "True")
                .count()
                >= 2
        }),
        "map_images" => {
            return Rule::Strings(|o| {
                each(&o["spec"]["template"]["spec"]["containers"])
                    .map(|c| [text(&c["name"]), "=", text(&c["image"])].concat())
                    .collect()
            });
        }
        "matches_regex" => {
            let regex = Regex::new("^[a-z0-9.-]+/[a-z0-9/_-]+:(latest|main|master)$").unwrap();
            Box::new(move |o| {
                each(&o["spec"]["containers"]).any(|c| regex.is_match(text(&c["image"])))
            })
        }
        "starts_with" => Box::new(|o| {
            each(&o["spec"]["containers"])
                .any(|c| !text(&c["image"]).starts_with("registry.example.com/"))
        }),
        "timestamp_arith" => {
            let now: Timestamp = "2026-01-01T00:00:00Z".parse().unwrap();
            Box::new(move |o| {
                let end = text(&o["status"]["notAfter"]).parse::<Timestamp>();
                end.is_ok_and(|end| end.duration_since(now) < SignedDuration::from_hours(336))
            })
        }
        "map_key_lookup" => Box::new(|o| {
            let labels = &o["metadata"]["labels"];
            labels.get("tier").is_some() && labels["app.kubernetes.io/managed-by"] == "Helm"
        }),
        "in_list" => Box::new(|o| {
            matches!(
                text(&o["status"]["phase"]),
                "Pending" | "Failed" | "Unknown"
            )
        }),
        _ => panic!("rule {name} has no hand-written peer"),
    })
}

fn each(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().map_or(&[][..], Vec::as_slice).iter()
}

fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_default()
}
