//! `fresh`, `condition` and `podSpec`, which never fail, whatever the object.

use std::cmp::Ordering;

use super::to_text;
use crate::language::cel::function::Type::{Bool, Dyn, Optional, String};
use crate::language::cel::function::{Function, Reading, signature};
use crate::language::cel::{Context, Evaluation, Halt, Map, Value};
use crate::language::object::Key;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::receiver("fresh", &[signature(&[Dyn], Bool)], fresh).reading(Reading::Paths {
        needs: &["metadata.generation", "status.observedGeneration"],
        returns: &[],
    }),
    Function::receiver("condition", &[signature(&[Dyn, String], Optional(&Dyn))], condition).reading(Reading::Paths {
        needs: &[
            "metadata.generation", "status.observedGeneration",
            "status.conditions.*.type", "status.conditions.*.observedGeneration",
        ],
        returns: &["status.conditions.*"],
    }),
    Function::receiver("podSpec", &[signature(&[Dyn], Optional(&Dyn))], pod_spec).reading(Reading::Paths {
        needs: &["apiVersion", "kind"],
        returns: &["spec", "template.spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"],
    }),
];

const CONDITIONS: &Key = &Key::fixed("conditions");
const JOB_TEMPLATE: &Key = &Key::fixed("jobTemplate");
const OBSERVED_GENERATION: &Key = &Key::fixed("observedGeneration");
const SPEC: &Key = &Key::fixed("spec");
const STATUS: &Key = &Key::fixed("status");
const TEMPLATE: &Key = &Key::fixed("template");
const TYPE: &Key = &Key::fixed("type");

/// About one unit for each field that a helper looks up.
const COST: u64 = 6;
/// The digits of the largest `int64`.
const MAX_GENERATION_BYTES: usize = 19;

fn fresh<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let object = receiver(cx, args)?;
    let is_stale = at(object, &[STATUS]).is_some_and(|status| is_behind(status, object));
    Ok(Value::Bool(!is_stale))
}

fn condition<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let [_, wanted @ Value::String(_)] = *args else {
        return Err(cx.no_overload());
    };
    let object = receiver(cx, args)?;
    let status = at(object, &[STATUS]).filter(|status| !is_behind(*status, object));
    let Some(Value::List(conditions)) = status.and_then(|status| at(status, &[CONDITIONS])) else {
        return Ok(Value::NONE);
    };
    for condition in conditions.iter() {
        cx.charge(2)?;
        if cx.equal(at(condition, &[TYPE]).unwrap_or(Value::Null), wanted)? {
            return if is_behind(condition, object) {
                Ok(Value::NONE)
            } else {
                cx.optional(Some(with_status_as_text(cx, condition)?))
            };
        }
    }
    Ok(Value::NONE)
}

fn pod_spec<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let object = receiver(cx, args)?;
    let text = |key| {
        at(object, &[key])
            .and_then(Value::as_str)
            .unwrap_or_default()
    };
    let is_in = |group| text(Key::API_VERSION).starts_with(group);
    let path: &[&Key] = match text(Key::KIND) {
        "Pod" if text(Key::API_VERSION) == "v1" => &[SPEC],
        "PodTemplate" if text(Key::API_VERSION) == "v1" => &[TEMPLATE, SPEC],
        "ReplicationController" if text(Key::API_VERSION) == "v1" => &[SPEC, TEMPLATE, SPEC],
        "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet"
            if is_in("apps/") || is_in("extensions/") =>
        {
            &[SPEC, TEMPLATE, SPEC]
        }
        "Job" if is_in("batch/") => &[SPEC, TEMPLATE, SPEC],
        "CronJob" if is_in("batch/") => &[SPEC, JOB_TEMPLATE, SPEC, TEMPLATE, SPEC],
        _ => return Ok(Value::NONE),
    };
    cx.optional(at(object, path).filter(|spec| matches!(spec, Value::Map(_))))
}

/// The object, which a query may give as an optional. An empty one has no fields.
#[inline(always)]
fn receiver<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<Value<'a>, Halt<'a>> {
    cx.charge(COST)?;
    let object = args.first().and_then(|object| object.present());
    Ok(object.unwrap_or(Value::Null))
}

/// Whether a status or a condition is about an earlier generation of `object`.
#[inline(always)]
fn is_behind(report: Value<'_>, object: Value<'_>) -> bool {
    let number = |value| match value {
        Value::String(text) if text.len() <= MAX_GENERATION_BYTES => {
            text.parse().ok().map(Value::Int)
        }
        Value::Int(_) | Value::Uint(_) | Value::Double(_) => Some(value),
        _ => None,
    };
    let order = || {
        let observed = number(at(report, &[OBSERVED_GENERATION])?)?;
        observed.order(number(at(object, &[Key::METADATA, Key::GENERATION])?)?)?
    };
    order() == Some(Ordering::Less)
}

/// Some controllers write `status: true`, and so does YAML without quotes.
fn with_status_as_text<'a>(cx: &Context<'a>, condition: Value<'a>) -> Evaluation<'a> {
    let (Value::Map(entries), Some(status)) = (condition, at(condition, &[STATUS])) else {
        return Ok(condition);
    };
    let text = match status {
        Value::String(_) => return Ok(condition),
        Value::Bool(true) => "True",
        Value::Bool(false) => "False",
        Value::Int(_) | Value::Uint(_) | Value::Double(_) => to_text(cx, status)?,
        _ => "Unknown",
    };
    cx.map(entries.iter().map(|(key, value)| match key {
        Value::String("status") => (key, Value::String(text)),
        _ => (key, value),
    }))
}

#[inline(always)]
fn at<'a>(value: Value<'a>, path: &[&Key]) -> Option<Value<'a>> {
    match value {
        // A cursor stays in registers, where a value would be written out at each step.
        Value::Map(Map::Stored(mut cursor)) => {
            for key in path {
                cursor = cursor.is_map().then(|| cursor.field(key))??;
            }
            Some(cursor.into())
        }
        _ => at_any(value, path),
    }
}

#[inline(never)]
fn at_any<'a>(value: Value<'a>, path: &[&Key]) -> Option<Value<'a>> {
    path.iter().try_fold(value, |value, key| value.at(key))
}
