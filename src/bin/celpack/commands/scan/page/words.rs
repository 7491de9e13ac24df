//! Names, lists and counts, in few words.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::SystemTime;

use celpack::internal::first_few;
use celpack::report::{Finding, ObjectRef};

/// How many members of a list are named.
const NAMED: usize = 3;

/// The one object of some findings, with their keys: `Pod shop/web-1 [app, proxy]`.
pub(in super::super) fn place(findings: &[&Finding], namespace: Option<&str>) -> String {
    let Some(object) = findings.first().map(|it| it.object()) else {
        return String::new();
    };
    let name = format!("{} {}", object.kind(), relative(object, namespace));
    let keys = listed(findings.iter().filter_map(|it| it.key()));
    if keys.is_empty() {
        name
    } else {
        format!("{name} [{keys}]")
    }
}

/// An object's name, with its namespace unless that is the given one.
pub(super) fn relative(object: &ObjectRef, namespace: Option<&str>) -> String {
    let name = match object.name() {
        "" => "(unnamed)",
        name => name,
    };
    match object.namespace() {
        Some(own) if Some(own) != namespace => format!("{own}/{name}"),
        _ => name.to_owned(),
    }
}

/// `a, b, c and 7 more`.
pub(super) fn listed(all: impl IntoIterator<Item: ToString>) -> String {
    first_few(all, NAMED)
}

/// The same, with fewer names if need be to fit in `room`, but at least one.
pub(super) fn listed_within(all: impl Iterator<Item = String>, room: usize) -> String {
    let all = Vec::from_iter(all);
    let mut longer = (2..=NAMED).rev().map(|most| first_few(&all, most));
    longer
        .find(|text| text.len() <= room)
        .unwrap_or_else(|| first_few(&all, 1))
}

/// `3 Pods in shop`, for objects of one kind, and the namespace that then goes without saying.
pub(super) fn several<'o>(
    objects: &[&'o ObjectRef],
    known: Option<&'o str>,
) -> (String, Option<&'o str>) {
    let title = plural(objects.len(), objects.first().map_or("", |it| it.kind()));
    let first = objects.first().and_then(|it| it.namespace());
    match first.filter(|_| first != known && objects.iter().all(|it| it.namespace() == first)) {
        Some(shared) => (format!("{title} in {shared}"), first),
        None => (title, known),
    }
}

/// `2 Pods`, `2 Ingresses`, `2 NetworkPolicies`, `2 Gateways`, `2 Endpoints`.
fn plural(number: usize, kind: &str) -> String {
    let stem = kind.strip_suffix('y');
    match stem.filter(|it| !it.ends_with(['a', 'e', 'o'])) {
        Some(stem) => format!("{number} {stem}ies"),
        None if kind.ends_with("ss") => format!("{number} {kind}es"),
        None if kind.ends_with('s') => format!("{number} {kind}"),
        None => format!("{number} {kind}s"),
    }
}

pub(super) fn timestamp(time: SystemTime) -> String {
    format!(
        "{:.0}",
        jiff::Timestamp::try_from(time).unwrap_or(jiff::Timestamp::MAX)
    )
}

/// Groups items by a key, in the order in which the keys first occur.
pub(super) fn group<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    let mut positions = HashMap::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
