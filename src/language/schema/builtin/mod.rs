//! The kinds that kube-apiserver itself serves, from two tables that `scripts/builtin_types.py`
//! writes. Both are sorted by their first word, so a look-up reads only the line that it needs.
//!
//! A line of `kinds.txt` is `GROUP/KIND VERSION PLURAL SCOPE TYPE`, preferred version first.
//!
//! A line of `types.txt` is a type's name and then its fields, between semicolons: `name!TYPE` if
//! it is always present and `name?TYPE` if not. A `TYPE` is a scalar, the name of another line,
//! `=A|B` for an enum, `{}TYPE` for a map, or `[key,key]TYPE` for a list. The name `*` stands for
//! any other field.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;

use super::{Definition, Field, Properties, Resource, Schema};

static KINDS: Table = LazyLock::new(|| index(include_str!("kinds.txt")));
static TYPES: Table = LazyLock::new(|| index(include_str!("types.txt")));

/// Lines, split after their first word.
type Table = LazyLock<Vec<(&'static str, &'static str)>>;

fn index(table: &'static str) -> Vec<(&'static str, &'static str)> {
    let lines = table.lines();
    lines.filter_map(|line| line.split_once(' ')).collect()
}

/// Every version of a kind, the preferred one first.
pub(super) fn definitions(group: &str, kind: &str) -> Vec<Definition> {
    let key = format!("{group}/{kind}");
    let first = KINDS.partition_point(|(other, _)| **other < *key);
    let lines = KINDS.iter().skip(first);
    lines
        .take_while(|(other, _)| *other == key)
        .filter_map(|(_, line)| {
            let mut words = line.split(' ');
            Some(Definition {
                group: group.to_owned(),
                kind: kind.to_owned(),
                version: words.next()?.to_owned(),
                resource: Some(Resource {
                    plural: words.next()?.to_owned(),
                    namespaced: words.next()? == "namespaced",
                    guessed: false,
                }),
                schema: named(words.next()?)?,
            })
        })
        .collect()
}

/// Whether each kind of a built-in group has namespaces. Every finding with an owner asks.
pub(super) fn scopes(group: &str) -> Option<&'static HashMap<&'static str, bool>> {
    static SCOPES: LazyLock<HashMap<&str, HashMap<&str, bool>>> = LazyLock::new(|| {
        let mut groups = HashMap::<_, HashMap<_, _>>::default();
        for ((group, kind), (_, line)) in kinds().zip(&*KINDS) {
            let is_namespaced = line.split(' ').nth(2) == Some("namespaced");
            groups.entry(group).or_default().insert(kind, is_namespaced);
        }
        groups
    });
    SCOPES.get(group)
}

/// The group and name of every kind.
pub(crate) fn kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    KINDS.iter().filter_map(|(key, _)| key.split_once('/'))
}

/// The type with a name such as `core.v1.PodSpec`.
pub(crate) fn named(name: &str) -> Option<Schema> {
    let position = TYPES.binary_search_by_key(&name, |(name, _)| name).ok()?;
    let (_, fields) = TYPES.get(position)?;
    Some(Schema::Object(Properties::Builtin(BuiltinType { fields })))
}

/// The `metadata` of a stored custom resource.
pub(super) fn custom_metadata(namespaced: bool) -> Schema {
    let name = if namespaced {
        "meta.v1.ObjectMeta+stored+namespace+generation"
    } else {
        "meta.v1.ObjectMeta+stored+generation"
    };
    named(name).unwrap_or(Schema::Any)
}

/// One line of `types.txt`, parsed a field at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BuiltinType {
    fields: &'static str,
}

impl BuiltinType {
    pub(super) fn field(self, name: &str) -> Option<Field> {
        self.entry(name).or_else(|| self.entry("*"))
    }

    fn entry(self, name: &str) -> Option<Field> {
        self.fields.split(';').find_map(|entry| {
            let (presence, expression) = entry.strip_prefix(name)?.split_at_checked(1)?;
            match presence {
                "!" => Some(Field::present(parse(expression)?)),
                "?" => Some(Field::optional(parse(expression)?)),
                _ => None,
            }
        })
    }

    pub(super) fn field_names<'a>(self) -> impl Iterator<Item = &'a str> {
        let entries = self.fields.split(';');
        let names = entries.filter_map(|entry| entry.split(['!', '?']).next());
        names.filter(|name| *name != "*")
    }
}

fn parse(expression: &str) -> Option<Schema> {
    let owned = |word: &str| word.to_owned();
    if let Some(values) = expression.strip_prefix("{}") {
        return Some(Schema::Map(Arc::new(parse(values)?)));
    }
    if let Some(values) = expression.strip_prefix('=') {
        return Some(Schema::Enum(values.split('|').map(owned).collect()));
    }
    if let Some(list) = expression.strip_prefix('[') {
        let (keys, element) = list.split_once(']')?;
        let keys = keys.split_terminator(',').map(owned).collect();
        return Some(Schema::list(parse(element)?, keys));
    }
    Some(match expression {
        "any" => Schema::Any,
        "boolean" => Schema::Boolean,
        "int32" => Schema::Int32,
        "int64" => Schema::Int64,
        "number" => Schema::Number,
        "string" => Schema::String,
        "time" => Schema::Time,
        "quantity" => Schema::Quantity,
        "int-or-string" => Schema::IntOrString,
        name => named(name)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_tables_are_sorted() {
        assert!(KINDS.is_sorted_by_key(|(key, _)| key));
        assert!(TYPES.is_sorted_by_key(|(name, _)| name));
    }

    #[test]
    fn every_field_parses() {
        for (type_name, fields) in TYPES.iter() {
            let builtin = BuiltinType { fields };
            for name in builtin.field_names() {
                assert!(builtin.field(name).is_some(), "{type_name}.{name}");
            }
        }
    }

    #[test]
    fn every_kind_has_a_type() {
        for (group, kind) in kinds() {
            assert!(!definitions(group, kind).is_empty(), "{group}/{kind}");
        }
    }
}
