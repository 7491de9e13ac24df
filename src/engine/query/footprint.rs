//! Works out all that a rule can read, before it runs.

use std::collections::BTreeSet;

use super::Resource;
use crate::engine::scope::{Access, Expr, Scope};
use crate::engine::scope::{Binding, CANDIDATE};
use crate::language::cel::{Origin, Reads};
use crate::language::object::Fields;

/// All that some expressions can read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Footprint {
    /// Of the object that they look at.
    pub(crate) object: Fields,
    /// Of the kinds that their queries list.
    pub(crate) kinds: Vec<(Resource, Fields)>,
    /// Custom groups of which an `owner` query may pass through any kind.
    pub(crate) groups: BTreeSet<String>,
    /// The grants that they may ask for.
    pub(crate) access: BTreeSet<Access>,
    /// The templates of their `promql` queries.
    pub(crate) promql: BTreeSet<String>,
}

/// Follows expressions through a scope. A variable that none of them uses adds nothing.
pub(crate) struct Survey<'s> {
    scope: &'s Scope,
    reads: Reads,
    /// By slot, once visited or bound.
    origins: Vec<Option<Origin>>,
    read: BTreeSet<usize>,
    pub(super) footprint: Footprint,
}

impl<'s> Survey<'s> {
    pub(crate) fn new(scope: &'s Scope) -> Self {
        Self {
            scope,
            reads: Reads::default(),
            origins: vec![None; scope.variables.len()],
            read: BTreeSet::new(),
            footprint: Footprint::default(),
        }
    }

    /// Notes what `expr` reads, where only the surface of its result matters.
    pub(crate) fn follow(&mut self, expr: &Expr) -> Origin {
        self.follow_with(expr, None)
    }

    /// Notes what each of `exprs` reads, where all of its result matters.
    pub(crate) fn consume<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        for expr in exprs {
            let origin = self.follow(expr);
            self.reads.consume(&origin);
        }
    }

    /// Notes what each of `exprs` reads, where its result is an object or names one.
    pub(crate) fn identify<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        for expr in exprs {
            let origin = self.follow(expr);
            self.reads.identify(&origin);
        }
    }

    /// Notes what `expr` reads, where its result is an object, names one, or is a list of either.
    pub(crate) fn identify_each(&mut self, expr: &Expr) {
        let origin = self.follow(expr);
        self.reads.identify_each(&origin);
    }

    /// Makes `item` an element of what `list` gives.
    pub(crate) fn iterate(&mut self, list: &Expr) {
        let list = self.follow(list);
        let item = self.reads.element(&list);
        self.bind("item", item);
    }

    /// Says where the value of a variable that the caller sets comes from.
    pub(crate) fn bind(&mut self, name: &str, origin: Origin) {
        let variables = self.scope.variables.iter().zip(&mut self.origins);
        let mut given =
            variables.filter(|(v, _)| matches!(v.binding, Binding::Given | Binding::Item));
        if let Some((_, known)) = given.find(|(variable, _)| variable.name == name) {
            *known = Some(origin);
        }
    }

    /// Whether any expression so far has read this variable.
    pub(crate) fn has_read(&self, name: &str) -> bool {
        self.scope
            .slot(name)
            .is_some_and(|slot| self.read.contains(&slot))
    }

    pub(crate) fn finish(mut self) -> Footprint {
        self.footprint.object = self.reads.fields(0).union(self.footprint.object);
        for (root, (_, fields)) in (1..).zip(&mut self.footprint.kinds) {
            *fields = self.reads.fields(root).union(std::mem::take(fields));
        }
        self.footprint
    }

    /// `candidate` is the slot and the origin of that variable, in a `where`.
    pub(super) fn follow_with(
        &mut self,
        expr: &Expr,
        candidate: Option<(usize, Origin)>,
    ) -> Origin {
        let scope = self.scope;
        let mut used = Vec::new();
        for &slot in &expr.slots {
            used.push(match (&candidate, scope.variables.get(slot)) {
                (Some((at, origin)), _) if *at == slot => (CANDIDATE, origin.clone()),
                (_, Some(variable)) => (&*variable.name, self.visit(slot)),
                (_, None) => continue,
            });
        }
        let origin_of = |name: &str| {
            let found = used
                .iter()
                .find(|(used, _)| *used == name.trim_start_matches('.'));
            found.map(|(_, origin)| origin.clone()).unwrap_or_default()
        };
        self.reads.follow(&expr.ast, &origin_of)
    }

    /// Notes that a query lists `resource` and reads `paths`, and gives the origin of one object.
    pub(super) fn list(&mut self, resource: &Resource, paths: &[&[&str]]) -> Origin {
        if resource.is_secret() {
            self.footprint.access.insert(Access::SecretMetadata);
        }
        let mut fields = Fields::default();
        paths.iter().for_each(|path| fields.add(path));
        self.footprint.kinds.push((resource.clone(), fields));
        Origin::root(self.footprint.kinds.len())
    }

    /// As [`Self::list`], for an object that is of any one of `kinds`.
    pub(super) fn list_any(&mut self, kinds: &[Resource]) -> Origin {
        let origins: Vec<_> = kinds.iter().map(|kind| self.list(kind, &[])).collect();
        self.reads.either(origins)
    }

    /// Notes what the variable in this slot reads.
    pub(crate) fn visit(&mut self, slot: usize) -> Origin {
        self.read.insert(slot);
        if let Some(Some(origin)) = self.origins.get(slot) {
            return origin.clone();
        }
        let Some(variable) = self.scope.variables.get(slot) else {
            return Origin::default();
        };
        let origin = match &variable.binding {
            Binding::Object => Origin::root(0),
            Binding::Let(expr) => self.follow(expr),
            Binding::Query(query) => query.survey(self),
            Binding::Native(native) => {
                self.footprint.object.merge(&native.fields);
                Origin::default()
            }
            Binding::Now | Binding::Item | Binding::Given | Binding::Settings(_) => {
                Origin::default()
            }
        };
        if let Some(known) = self.origins.get_mut(slot) {
            *known = Some(origin.clone());
        }
        origin
    }
}
