//! The lists that a watcher keeps current.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Answer, Resource, Table};

#[derive(Debug, Default)]
pub(crate) struct Watched {
    /// By served kind, with the one namespace that each is of, if it is not of all.
    lists: HashMap<Resource, (Option<String>, Answer<Table>)>,
    /// By the kind as a query names it.
    aliases: HashMap<Resource, Alias>,
}

#[derive(Debug)]
enum Alias {
    Served(Resource),
    Unserved(Answer<Table>),
}

impl Watched {
    pub(crate) fn insert(
        &mut self,
        kind: Resource,
        namespace: Option<String>,
        list: Answer<Table>,
    ) {
        self.lists.insert(kind, (namespace, list));
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Resource) -> bool) {
        self.lists.retain(|kind, _| keep(kind));
    }

    /// Sets which served kind, if any, answers for each kind that queries name.
    pub(crate) fn alias(&mut self, served: BTreeMap<Resource, Answer<Option<Resource>>>) {
        let alias = |answer| match answer {
            Answer::Found(Some(kind)) => Alias::Served(kind),
            otherwise => Alias::Unserved(otherwise.map(|_| Table::default())),
        };
        self.aliases = served
            .into_iter()
            .map(|(named, answer)| (named, alias(answer)))
            .collect();
    }

    /// The objects of a served kind, if it has been listed.
    pub(crate) fn table(&self, kind: &Resource) -> Option<&Table> {
        match self.lists.get(kind)? {
            (_, Answer::Found(table)) => Some(table),
            _ => None,
        }
    }

    pub(crate) fn table_mut(&mut self, kind: &Resource) -> Option<&mut Table> {
        match self.lists.get_mut(kind)? {
            (_, Answer::Found(table)) => Some(table),
            _ => None,
        }
    }

    /// Whether a query for this kind will be answered here, once the kind has been listed.
    pub(crate) fn awaits(&self, named: &Resource) -> bool {
        matches!(self.aliases.get(named), Some(Alias::Served(kind)) if !self.lists.contains_key(kind))
    }

    /// The answer to a query, if it lies within what is watched.
    pub(crate) fn answer(
        &self,
        named: &Resource,
        namespace: Option<&str>,
    ) -> Option<&Answer<Table>> {
        let kind = match self.aliases.get(named) {
            Some(Alias::Unserved(answer)) => return Some(answer),
            Some(Alias::Served(kind)) => kind,
            None => named,
        };
        let (scope, list) = self.lists.get(kind)?;
        (scope.is_none() || scope.as_deref() == namespace).then_some(list)
    }
}
