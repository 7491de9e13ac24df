//! `list`: the objects that match labels, an owner or a condition.

use std::sync::OnceLock;

use super::Arguments;
use super::join::Join;
use super::target::{self, CANDIDATE_COST, Target};
use crate::Error;
use crate::engine::query::metadata::{references, text};
use crate::engine::query::table::Partition;
use crate::engine::query::topic::Term;
use crate::engine::query::{Resource, Survey};
use crate::engine::scope::CANDIDATE;
use crate::engine::scope::Extended;
use crate::engine::scope::{Access, Expr, Frame};
use crate::language::cel::library::Selector;
use crate::language::cel::{Evaluation, Halt, ListBuilder, Origin, Value};
use crate::language::object::{Key, Object};
use crate::supply::pack::query;

#[derive(Debug)]
pub(in crate::engine) struct List {
    resource: Resource,
    namespace: Option<Expr>,
    labels: Option<Expr>,
    selector: Option<Expr>,
    owned_by: Option<Expr>,
    filter: Option<Expr>,
    /// The slot of `candidate` in the filter.
    candidate: usize,
    /// Looked for at the first evaluation.
    join: OnceLock<Option<Join>>,
}

/// What one evaluation selects by, apart from the filter.
struct Criteria<'a> {
    selector: Selector<'a>,
    owner: Option<Target<'a>>,
}

impl List {
    pub(super) fn compile(form: &query::List, args: &Arguments<'_>) -> Result<Self, Error> {
        let names = &[args.names, &[CANDIDATE]].concat();
        let filter = Arguments { names, ..*args }.optional(form.filter.as_ref())?;
        Ok(Self {
            resource: Resource::named(&form.api_version, &form.kind)?,
            namespace: args.optional(form.namespace.as_ref())?,
            labels: args.optional(form.labels.as_ref())?,
            selector: args.optional(form.selector.as_ref())?,
            owned_by: args.optional(form.owned_by.as_ref())?,
            join: OnceLock::new(),
            filter,
            candidate: args.names.len(),
        })
    }

    pub(super) fn answer<'a>(&'a self, frame: &Frame<'a>) -> Evaluation<'a> {
        let mut found = ListBuilder::new(&frame.cx);
        let namespace = match frame.text(self.namespace.as_ref())? {
            None => target::own_namespace(frame),
            Some(namespace) => target::permit(frame, Some(namespace).filter(|it| !it.is_empty()))?,
        };
        let Some(criteria) = self.criteria(frame)? else {
            return found.finish();
        };
        let key_sets = criteria.key_sets();
        let Some(table) = target::table(frame, &self.resource, namespace, [])? else {
            return found.finish();
        };
        // Each set has all the matches, so the smallest serves, here and for a watcher.
        let partitions = table.partitions(namespace);
        let size = |keys: &&Vec<_>| -> usize { partitions.clone().map(|it| it.count(keys)).sum() };
        let rarest = match key_sets.as_slice() {
            [only] => Some(only),
            several => several.iter().min_by_key(size),
        };
        let rarest = rarest.map(Vec::as_slice);
        let topics = rarest.unwrap_or(&[Term::Any]).iter().copied();
        frame
            .surroundings
            .subscribe(&self.resource, namespace, topics);

        let cost = CANDIDATE_COST + criteria.selector.cost();
        for partition in partitions {
            let positions = self.narrow(frame, partition, rarest)?;
            for object in positions
                .into_iter()
                .filter_map(|at| partition.objects().get(at))
            {
                frame.cx.charge(cost)?;
                if criteria.admit(object)
                    && target::is_visible(frame, object)
                    && self.keeps(frame, object)?
                {
                    found.push(Value::from(object))?;
                }
            }
        }
        found.finish()
    }

    /// `None` where nothing can match.
    fn criteria<'a>(&'a self, frame: &Frame<'a>) -> Result<Option<Criteria<'a>>, Halt<'a>> {
        let mut selector = Selector::default();
        if let Some(labels) = &self.labels {
            let labels = frame.argument(labels)?;
            let count = labels.map(|labels| selector.add_labels(labels, &frame.cx));
            if count.transpose()?.unwrap_or(0) == 0 {
                return Ok(None);
            }
        }
        if let Some(expr) = &self.selector {
            match frame.argument(expr)? {
                Some(value) => selector.add_selector(value, &frame.cx)?,
                None => return Ok(None),
            }
        }
        let owner = match &self.owned_by {
            Some(owner) => Target::of(frame, Some(owner))?,
            None => None,
        };
        Ok((owner.is_some() == self.owned_by.is_some()).then_some(Criteria { selector, owner }))
    }

    /// The fewest positions that some index offers, in order.
    fn narrow<'a>(
        &'a self,
        frame: &Frame<'a>,
        partition: &Partition,
        keyed: Option<&[Term<'a>]>,
    ) -> Result<Vec<usize>, Halt<'a>> {
        let size = |keys| partition.count(keys);
        let join = self.join.get_or_init(|| Join::find(self.filter.as_ref()?));
        let joined = join.as_ref().map(|join| join.positions(frame, partition));

        let mut positions = match (keyed, joined.transpose()?.flatten()) {
            (Some(keys), joined) if joined.as_ref().is_none_or(|all| size(keys) < all.len()) => {
                let mut positions = Vec::new();
                for found in keys.iter().map(|&key| partition.find(key)) {
                    frame.cx.reserve(found.len() * size_of::<usize>())?;
                    positions.extend(found);
                }
                positions
            }
            (_, Some(joined)) => joined,
            _ => (0..partition.objects().len()).collect(),
        };
        positions.sort_unstable();
        positions.dedup();
        Ok(positions)
    }

    fn keeps<'a>(&'a self, frame: &Frame<'a>, object: &'a Object) -> Result<bool, Halt<'a>> {
        let variables = Extended {
            frame,
            first: self.candidate,
            more: &[object.into()],
        };
        let filter = self.filter.as_ref();
        filter.map_or(Ok(true), |filter| filter.test(&variables, &frame.cx))
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) -> Origin {
        survey.consume(
            [&self.namespace, &self.labels, &self.selector]
                .into_iter()
                .flatten(),
        );
        survey.identify(&self.owned_by);
        if self.namespace.is_some() {
            survey.footprint.access.insert(Access::OtherNamespaces);
        }
        let candidate = if self.labels.is_some() || self.selector.is_some() {
            survey.list(&self.resource, &[&["metadata", "labels"]])
        } else {
            survey.list(&self.resource, &[])
        };
        if let Some(filter) = &self.filter {
            survey.follow_with(filter, Some((self.candidate, candidate.clone())));
        }
        candidate.in_list()
    }

    pub(super) fn slots(&self) -> Vec<usize> {
        let arguments = [
            &self.namespace,
            &self.labels,
            &self.selector,
            &self.owned_by,
            &self.filter,
        ];
        let mut slots = super::slots(arguments.into_iter().flatten());
        slots.retain(|&slot| slot != self.candidate);
        slots
    }
}

impl<'a> Criteria<'a> {
    /// Sets of keys, of each of which a match has at least one.
    fn key_sets(&self) -> Vec<Vec<Term<'a>>> {
        let owner = self
            .owner
            .map(|owner| vec![Term::Owner(owner.kind, owner.name)]);
        let labels = self
            .selector
            .required()
            .map(|(key, values)| values.iter().map(|value| Term::Label(key, value)).collect());
        owner.into_iter().chain(labels).collect()
    }

    fn admit(&self, object: &'a Object) -> bool {
        let is_owned_by = |owner: Target<'a>| {
            let is_owner = |reference| {
                text(reference, Key::KIND) == Some(owner.kind)
                    && text(reference, Key::NAME) == Some(owner.name)
                    && target::same_uid(text(reference, Key::UID), owner.uid)
            };
            references(object.into()).any(is_owner)
        };
        self.selector.matches(object.into()) && self.owner.is_none_or(is_owned_by)
    }
}
