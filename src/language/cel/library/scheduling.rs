//! Matches selectors, node affinity and tolerations as the scheduler does.
//!
//! Queries and `podSpec()` give optionals, so each operand may be one. An empty one matches nothing.

use super::selectors::{Requirement, Selector, label, string};
use crate::language::cel::function::Type::{Bool, Dyn, Map, Optional, String};
use crate::language::cel::function::{Function, Reading, Signature, Type, signature};
use crate::language::cel::{Context, Evaluation, Halt, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::receiver("matchesLabels", OF_MAPS, |cx, args| on_maps(cx, args, matches_labels))
        .reading(Reading::Needs(&[&["metadata.labels"], WHOLE])),
    Function::receiver("matchesSelector", OF_MAPS, |cx, args| on_maps(cx, args, matches_selector))
        .reading(Reading::Needs(&[&["metadata.labels"], WHOLE])),
    Function::receiver("matchesNodeSelector", OF_MAPS, |cx, args| on_maps(cx, args, matches_node_selector))
        .reading(Reading::Needs(&[NODE_IDENTITY, WHOLE])),
    Function::receiver("selectsNode", OF_MAPS, |cx, args| on_maps(cx, args, selects_node))
        .reading(Reading::Needs(&[&["kind", "nodeSelector", "affinity.nodeAffinity"], NODE_IDENTITY])),
    Function::receiver("tolerates", OF_MAPS, |cx, args| on_maps(cx, args, tolerates))
        .reading(Reading::Needs(&[TOLERATIONS, WHOLE])),
    Function::receiver("toleratesNode", OF_MAPS, |cx, args| on_maps(cx, args, tolerates_node))
        .reading(Reading::Needs(&[TOLERATIONS, &["spec.taints", "spec.unschedulable"]])),
];

const MAP: Type = Map(&String, &Dyn);
const OF_MAPS: &[Signature] = &[
    signature(&[MAP, MAP], Bool),
    signature(&[MAP, Optional(&MAP)], Bool),
    signature(&[Optional(&MAP), MAP], Bool),
    signature(&[Optional(&MAP), Optional(&MAP)], Bool),
];

const WHOLE: &[&str] = &[""];
const NODE_IDENTITY: &[&str] = &["metadata.labels", "metadata.name"];
const TOLERATIONS: &[&str] = &["kind", "tolerations"];

/// Looking up a few fields by name.
const LOOK_UP_COST: u64 = 8;

type Tested<'a> = Result<bool, Halt<'a>>;

fn on_maps<'a>(
    cx: &Context<'a>,
    args: &[Value<'a>],
    test: fn(&Context<'a>, Value<'a>, Value<'a>) -> Tested<'a>,
) -> Evaluation<'a> {
    let [receiver, argument] = *args else {
        return Err(cx.no_overload());
    };
    cx.charge(LOOK_UP_COST)?;
    match (receiver.present(), argument.present()) {
        (Some(receiver @ Value::Map(_)), Some(argument @ Value::Map(_))) => {
            test(cx, receiver, argument).map(Value::Bool)
        }
        (None, _) | (_, None) => Ok(Value::Bool(false)),
        _ => Err(cx.no_overload()),
    }
}

fn matches_labels<'a>(cx: &Context<'a>, object: Value<'a>, labels: Value<'a>) -> Tested<'a> {
    let mut selector = Selector::default();
    let count = selector.add_labels(labels, cx)?;
    cx.charge(selector.cost())?;
    Ok(count > 0 && selector.matches(object))
}

fn matches_selector<'a>(cx: &Context<'a>, object: Value<'a>, written: Value<'a>) -> Tested<'a> {
    let mut selector = Selector::default();
    selector.add_selector(written, cx)?;
    cx.charge(selector.cost())?;
    Ok(selector.matches(object))
}

fn matches_node_selector<'a>(cx: &Context<'a>, node: Value<'a>, selector: Value<'a>) -> Tested<'a> {
    if selector.field("nodeSelectorTerms").is_none() {
        return Err(cx.error("a NodeSelector has `nodeSelectorTerms`"));
    }
    for term in elements(cx, selector, "nodeSelectorTerms")? {
        if matches_term(cx, node, term)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A term with no requirement matches no node.
fn matches_term<'a>(cx: &Context<'a>, node: Value<'a>, term: Value<'a>) -> Tested<'a> {
    let (mut count, mut holds) = (0, true);
    for expression in elements(cx, term, "matchExpressions")? {
        let requirement = Requirement::parse(expression, cx)?;
        holds &= requirement.admits(label(node, requirement.key));
        count += 1;
    }
    for expression in elements(cx, term, "matchFields")? {
        let requirement = Requirement::parse(expression, cx)?;
        let name = node.field("metadata").and_then(|it| it.field("name"));
        let name = name.filter(|_| requirement.key == "metadata.name");
        holds &= requirement.admits(name.and_then(Value::as_str));
        count += 1;
    }
    Ok(holds && count > 0)
}

fn selects_node<'a>(cx: &Context<'a>, spec: Value<'a>, node: Value<'a>) -> Tested<'a> {
    check_pod_spec(cx, spec)?;
    if let Some(labels) = spec.field("nodeSelector") {
        let mut selector = Selector::default();
        selector.add_labels(labels, cx)?;
        cx.charge(selector.cost())?;
        if !selector.matches(node) {
            return Ok(false);
        }
    }
    let required = || {
        let affinity = spec.field("affinity")?.field("nodeAffinity")?;
        affinity.field("requiredDuringSchedulingIgnoredDuringExecution")
    };
    match required() {
        Some(selector) => matches_node_selector(cx, node, selector),
        None => Ok(true),
    }
}

fn tolerates<'a>(cx: &Context<'a>, spec: Value<'a>, taint: Value<'a>) -> Tested<'a> {
    check_pod_spec(cx, spec)?;
    let taint = Taint::read(cx, taint)?;
    if taint.key.is_empty() {
        return Err(cx.error("a taint has a `key`; for a Node, use `toleratesNode`"));
    }
    taint.is_tolerated(cx, spec)
}

fn tolerates_node<'a>(cx: &Context<'a>, spec: Value<'a>, node: Value<'a>) -> Tested<'a> {
    /// What a cordon stands for, even before a controller has added it.
    const CORDON: Taint<'static> = Taint {
        key: "node.kubernetes.io/unschedulable",
        value: "",
        effect: "NoSchedule",
    };

    check_pod_spec(cx, spec)?;
    let node_spec = node.field("spec").unwrap_or(Value::Null);
    for taint in elements(cx, node_spec, "taints")? {
        let taint = Taint::read(cx, taint)?;
        if matches!(taint.effect, "NoSchedule" | "NoExecute") && !taint.is_tolerated(cx, spec)? {
            return Ok(false);
        }
    }
    match node_spec.field("unschedulable") {
        Some(Value::Bool(true)) => CORDON.is_tolerated(cx, spec),
        _ => Ok(true),
    }
}

/// A taint, or the same three fields of a toleration. What is absent is empty.
struct Taint<'a> {
    key: &'a str,
    value: &'a str,
    effect: &'a str,
}

impl<'a> Taint<'a> {
    fn read(cx: &Context<'a>, map: Value<'a>) -> Result<Self, Halt<'a>> {
        Ok(Self {
            key: text(cx, map, "key")?,
            value: text(cx, map, "value")?,
            effect: text(cx, map, "effect")?,
        })
    }

    fn is_tolerated(&self, cx: &Context<'a>, spec: Value<'a>) -> Tested<'a> {
        for toleration in elements(cx, spec, "tolerations")? {
            let tolerated = Self::read(cx, toleration)?;
            let value_fits = match text(cx, toleration, "operator")? {
                "" | "Equal" => tolerated.value == self.value,
                "Exists" => true,
                _ => return Err(cx.error("a toleration's operator is Equal or Exists")),
            };
            if value_fits
                && ["", self.key].contains(&tolerated.key)
                && ["", self.effect].contains(&tolerated.effect)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Taken for a pod spec, a whole Pod would select every node and tolerate no taint.
fn check_pod_spec<'a>(cx: &Context<'a>, spec: Value<'a>) -> Result<(), Halt<'a>> {
    match spec.field("kind") {
        Some(_) => Err(cx.error("this is an object, not a pod spec: call `podSpec()` on it first")),
        None => Ok(()),
    }
}

/// The elements of a list that may be absent, paid for.
fn elements<'a>(
    cx: &Context<'a>,
    map: Value<'a>,
    field: &str,
) -> Result<impl Iterator<Item = Value<'a>> + use<'a>, Halt<'a>> {
    let list = match map.field(field) {
        Some(Value::List(list)) => Some(list),
        Some(other) => return Err(cx.expected("a list", other)),
        None => None,
    };
    cx.charge(LOOK_UP_COST * list.map_or(0, |list| list.len() as u64))?;
    Ok(list.into_iter().flat_map(|list| list.iter()))
}

fn text<'a>(cx: &Context<'a>, map: Value<'a>, field: &str) -> Result<&'a str, Halt<'a>> {
    map.field(field).map_or(Ok(""), |value| string(value, cx))
}
