//! Merges the paths that may change into a tree, and gives each node one validation.
//!
//! A map may differ only in its children, a list only within its elements, and a leaf only within
//! the bounds of some step. Together these say that nothing else changes, and need no schema.

use std::collections::BTreeMap;

use super::{Validation, leaf, literal};
use crate::engine::action::{Action, Path, Pick, Segment};

#[derive(Default)]
pub(super) struct Tree {
    fields: BTreeMap<String, Tree>,
    /// Every element of a list. Which ones a step can reach is a condition of its leaf.
    element: Option<Box<Tree>>,
    leaves: Vec<Leaf>,
}

/// One way in which a field may change.
struct Leaf {
    conditions: Vec<String>,
    description: String,
}

/// How an expression gets from the root to a node.
#[derive(Clone, Default)]
struct Route {
    /// For each list on the way, the fields that lead to it.
    lists: Vec<String>,
    /// The fields after the last list.
    tail: String,
    shown: String,
}

/// How an expression walks two lists in step. Both ways mean the same.
#[derive(Clone, Copy)]
pub(super) enum Pairing {
    /// Counts with `variables.digits`, since a server before 1.33 has no way to get an index.
    Counted,
    /// With a two-variable comprehension. A policy's mark is the hash of this spelling, so that
    /// policies which were printed with it still pass the canary.
    Indexed,
}

/// `variables.digits` counts up to this, and an index has two such digits.
pub(super) const BASE: usize = 100;

/// Both are maps or absent, and one does not come or go while empty, as presence can be a setting.
const BOTH_MAPS: &str = "(n == null || type(n) == map) && (o == null || type(o) == map) \
    && (n != null && o != null || size(n == null ? o : n) > 0)";
const EQUAL_LISTS: &str = "type(n) == list && type(o) == list && size(n) == size(o)";

impl Tree {
    /// Lets each step of `action` change its field.
    pub(super) fn grant(&mut self, action: &Action) {
        for step in action.steps() {
            let mut conditions = Vec::new();
            let bounds = if action.is_irreversible() {
                step.bounds.clone()
            } else {
                step.bounds.both_ways()
            };
            let mut description = format!("{} allows {bounds}", action.id());
            if let Some(namespaces) = action.namespaces().map(Vec::from_iter) {
                conditions.push(format!("variables.ns in {}", literal(&namespaces)));
                description += &format!(", in {}", namespaces.join(", "));
            }
            conditions.extend(picks(&step.path, |pick| action.choices(pick)));
            conditions.extend(leaf::conditions(step, &bounds, action.is_irreversible()));
            self.node(step.path.segments()).leaves.push(Leaf {
                conditions,
                description,
            });
        }
    }

    /// Lets a field take any value.
    pub(super) fn exempt(&mut self, path: &Path) {
        let conditions = picks(path, |pick| match pick {
            Pick::Literal(key) => Some(vec![key.clone()]),
            Pick::Param(_) => None,
        });
        let description = format!("{path} is exempt");
        self.node(path.segments()).leaves.push(Leaf {
            conditions,
            description,
        });
    }

    pub(super) fn validations(&self, pairing: Pairing) -> Vec<Validation> {
        let mut validations = Vec::new();
        self.collect(&Route::default(), pairing, &mut validations);
        validations
    }

    fn node(&mut self, path: &[Segment]) -> &mut Self {
        path.iter().fold(self, |node, segment| match segment {
            Segment::Field(name) => node.fields.entry(name.clone()).or_default(),
            Segment::Element { .. } => node.element.get_or_insert_default(),
        })
    }

    fn collect(&self, route: &Route, pairing: Pairing, validations: &mut Vec<Validation>) {
        if self.leaves.iter().any(|leaf| leaf.conditions.is_empty()) {
            return;
        }
        validations.push(self.validation(route, pairing));
        for (name, child) in &self.fields {
            child.collect(&route.field(name), pairing, validations);
        }
        if let Some(element) = &self.element {
            element.collect(&route.element(), pairing, validations);
        }
    }

    /// Where no schema is known, packs may disagree on what a node is, so its roles are ORed.
    fn validation(&self, route: &Route, pairing: Pairing) -> Validation {
        let (mut ways, mut descriptions) = (Vec::new(), Vec::new());
        if !self.fields.is_empty() {
            let names = Vec::from_iter(self.fields.keys().map(String::as_str));
            let children = literal(&names);
            ways.push(format!(
                "{BOTH_MAPS} \
                 && (n == null || n.all(k, k in {children} || o != null && k in o && n[k] == o[k])) \
                 && (o == null || o.all(k, k in {children} || n != null && k in n))"
            ));
            descriptions.push(format!("only {} may change", names.join(", ")));
        }
        if self.element.is_some() {
            ways.push(EQUAL_LISTS.to_owned());
            descriptions.push("no element may be added or removed".to_owned());
        }
        for leaf in &self.leaves {
            ways.push(leaf.conditions.join(" && "));
            descriptions.push(leaf.description.clone());
        }
        let place = route.shown.strip_prefix('.').unwrap_or("the object");
        Validation {
            expression: route.bind(&ways.join(" || "), pairing),
            message: format!("{place}: {}", descriptions.join("; ")),
        }
    }
}

/// Conditions on the old elements that enclose a leaf: `o1` in the first list, and so on.
fn picks(path: &Path, choices: impl Fn(&Pick) -> Option<Vec<String>>) -> Vec<String> {
    let elements = path.segments().iter().filter_map(|segment| match segment {
        Segment::Element { key, pick } => Some((literal(key), choices(pick))),
        Segment::Field(_) => None,
    });
    let condition = |((key, choices), depth): ((String, Option<Vec<String>>), usize)| match choices
    {
        Some(keys) => format!(
            r#"string(dyn(o{depth}[?{key}].orValue(null))) in {}"#,
            literal(&keys)
        ),
        None => format!("o{depth}[?{key}].hasValue()"),
    };
    elements.zip(1..).map(condition).collect()
}

impl Route {
    fn field(&self, name: &str) -> Self {
        Self {
            lists: self.lists.clone(),
            tail: format!("{}[?{}]", self.tail, literal(name)),
            shown: format!("{}.{name}", self.shown),
        }
    }

    fn element(&self) -> Self {
        Self {
            lists: self.lists.iter().chain([&self.tail]).cloned().collect(),
            tail: String::new(),
            shown: format!("{}[*]", self.shown),
        }
    }

    /// An expression that holds if, wherever the route leads, nothing changed or `condition` holds.
    ///
    /// Elements are paired by position, which takes linear time and cannot be fooled by equal keys.
    /// Lists that cannot be paired pass here, and fail the list's own validation.
    fn bind(&self, condition: &str, pairing: Pairing) -> String {
        let mut expression = bind_pair(self.lists.len(), &self.tail, condition);
        for (outer, fields) in self.lists.iter().enumerate().rev() {
            let each = pairing.each(outer + 1, &expression);
            expression = bind_pair(outer, fields, &format!("!({EQUAL_LISTS}) || {each}"));
        }
        expression
    }
}

impl Pairing {
    /// Whether `condition` holds of each two elements of `n` and `o`, named as `n1` and `o1` are.
    fn each(self, depth: usize, condition: &str) -> String {
        let index = format!("high * {BASE} + low");
        match self {
            Self::Indexed => format!("n.all(i, n{depth}, [o[i]].all(o{depth}, {condition}))"),
            Self::Counted => format!(
                "size(n) <= {most} && variables.digits.all(high, high * {BASE} >= size(n) \
                 || variables.digits.all(low, {index} >= size(n) \
                 || [n[{index}]].all(n{depth}, [o[{index}]].all(o{depth}, {condition}))))",
                most = BASE * BASE,
            ),
        }
    }
}

/// Names the new and the old value `n` and `o`. The server has no `cel.bind`; `[x].all` does as well.
fn bind_pair(depth: usize, fields: &str, condition: &str) -> String {
    let value = |root: &str, element: &str| {
        let start = if depth == 0 {
            format!("dyn({root})")
        } else {
            format!("{element}{depth}")
        };
        if fields.is_empty() {
            start
        } else {
            format!("dyn({start}{fields}.orValue(null))")
        }
    };
    let (new, old) = (value("object", "n"), value("oldObject", "o"));
    format!("[{new}].all(n, [{old}].all(o, n == o || {condition}))")
}
