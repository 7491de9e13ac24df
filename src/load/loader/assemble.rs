//! Chooses the version of each pack that serves, so that one pack's fault is only its own.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use tracing::{Span, dispatcher};

use super::Requirements;
use super::admit::Wanted;
use super::snapshot::PackStatus;
use super::source::Source;
use crate::Error;
use crate::base::yaml::Spanned;
use crate::engine::catalog::{Catalog, CatalogBuilder, Pack, PackOptions};
use crate::engine::select::Silences;
use crate::language::cel;
use crate::load::config::Config;
use crate::load::config::document::PackEntry;
use crate::supply::source::Delivery;
use crate::supply::trust::Trust;

/// The last good files of a pack. They are verified again each time that they are used.
#[derive(Clone)]
pub(super) struct Serving {
    pub(super) source: Source,
    name: String,
    delivery: Delivery,
    /// The options under which they were last what the config asked for.
    options: PackOptions,
}

pub(super) struct Assembly {
    pub(super) catalog: Catalog,
    pub(super) statuses: Vec<PackStatus>,
    pub(super) serving: Vec<Serving>,
}

/// One entry of `packs`.
struct Slot<'a> {
    number: usize,
    entry: &'a Spanned<PackEntry>,
    wanted: Option<&'a Wanted>,
    last_good: Option<&'a Serving>,
    /// What the source has now.
    fresh: Result<Version, Error>,
}

#[derive(Clone)]
struct Version {
    serving: Serving,
    pack: Pack,
}

/// Fails only if not even a catalog of no packs can be made.
pub(super) fn assemble(
    config: &Config,
    requirements: &Requirements,
    deliveries: &[Result<Delivery, Error>],
    before: &[Serving],
) -> Result<Assembly, Error> {
    let entries = requirements.entries.iter().zip(&requirements.wanted);
    let mut slots = in_parallel(
        entries.zip(deliveries),
        |(_, it)| size(it),
        |((entry, wanted), delivery)| {
            let (number, entry) = entry;
            Slot {
                number: *number,
                entry,
                wanted: wanted.as_ref().ok(),
                last_good: None,
                fresh: match (wanted, delivery) {
                    (Ok(wanted), Ok(delivery)) => {
                        fresh(wanted, delivery, config.options(entry), &requirements.trust)
                    }
                    (Err(error), _) | (_, Err(error)) => Err(error.clone()),
                },
            }
        },
    );
    match_with(&mut slots, before);

    // Packs that were serving take their names first, so that no newcomer can push one out.
    let mut chosen = vec![None; slots.len()];
    for (index, slot) in slots.iter_mut().enumerate() {
        if let Some(version) = slot.incumbent(config, &requirements.trust) {
            let _ = place(config, &mut chosen, index, version);
        }
    }
    for (index, slot) in slots.iter_mut().enumerate() {
        if let Ok(version) = &slot.fresh
            && let Err(clash) = place(config, &mut chosen, index, version.clone())
        {
            slot.fresh = Err(clash);
        }
    }

    let slots = slots.into_iter().zip(&chosen);
    let statuses = slots.map(|(slot, version)| slot.status(config, version.as_ref()));
    Ok(Assembly {
        statuses: statuses.collect(),
        catalog: config.catalog(chosen.iter().flatten().map(|it| it.pack.clone()))?,
        serving: chosen.into_iter().flatten().map(|it| it.serving).collect(),
    })
}

fn size(delivery: &Result<Delivery, Error>) -> usize {
    let files = delivery.iter().flat_map(|it| it.files.iter());
    files.map(|(_, bytes)| bytes.len()).sum()
}

/// Maps on the current rayon pool, within the caller's span. The largest start first, so that no
/// thread is left alone with one at the end.
fn in_parallel<T: Send, U: Send>(
    items: impl Iterator<Item = T>,
    size: impl Fn(&T) -> usize,
    map: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let items = Vec::from_iter(items);
    if items.len() < 2 || rayon::current_num_threads() == 1 {
        return items.into_iter().map(map).collect();
    }
    let (dispatch, span) = (dispatcher::get_default(Clone::clone), Span::current());
    let traced = |item| dispatcher::with_default(&dispatch, || span.in_scope(|| map(item)));
    let mut items = Vec::from_iter(items.into_iter().enumerate());
    items.sort_by_cached_key(|(_, item)| Reverse(size(item)));
    let mapped = items
        .into_iter()
        .par_bridge()
        .map(|(at, item)| (at, traced(item)));
    let mapped: BTreeMap<_, _> = mapped.collect();
    mapped.into_values().collect()
}

fn fresh(
    wanted: &Wanted,
    delivery: &Delivery,
    options: PackOptions,
    trust: &Trust,
) -> Result<Version, Error> {
    let verified = wanted.admit(delivery, trust)?;
    Ok(Version {
        pack: Pack::compile(&verified, &options)?,
        serving: Serving {
            source: wanted.source.clone(),
            name: verified.manifest().name().to_owned(),
            delivery: delivery.clone(),
            options,
        },
    })
}

/// Gives each slot the files that it served before, trying the surest matches first.
fn match_with<'a>(slots: &mut [Slot<'a>], before: &'a [Serving]) {
    let tests: [fn(&Wanted, &Serving) -> bool; 3] = [
        |wanted, old| wanted.source == old.source,
        |wanted, old| wanted.pins.name.as_ref() == Some(&old.name),
        |wanted, old| wanted.source.is_same_place(&old.source),
    ];
    let mut unclaimed = Vec::from_iter(before);
    for test in tests {
        for slot in slots.iter_mut().filter(|slot| slot.last_good.is_none()) {
            let Some(wanted) = slot.wanted else { continue };
            // An entry that asks for no signature must not inherit files that needed one.
            let matches = |old: &&Serving| {
                test(wanted, old) && wanted.source.is_signed() == old.source.is_signed()
            };
            let found = unclaimed.iter().position(matches);
            slot.last_good = found.map(|at| unclaimed.remove(at));
        }
    }
}

/// Chooses `version` for one slot, unless another pack has its name.
fn place(
    config: &Config,
    chosen: &mut [Option<Version>],
    index: usize,
    version: Version,
) -> Result<(), Error> {
    let name = version.pack.manifest().name();
    let others = chosen.iter().enumerate().filter(|(at, _)| *at != index);
    let others = others.filter_map(|(_, other)| Some(&other.as_ref()?.pack));
    if others
        .chain(&config.compiled)
        .any(|other| other.manifest().name() == name)
    {
        return Err(Error::invalid(format!("two packs are named `{name}`")));
    }
    if let Some(place) = chosen.get_mut(index) {
        *place = Some(version);
    }
    Ok(())
}

impl Slot<'_> {
    /// The version of the pack that was serving here: its update, or else its last good files.
    fn incumbent(&mut self, config: &Config, trust: &Trust) -> Option<Version> {
        let (wanted, old) = self.wanted.zip(self.last_good)?;
        if let Ok(update) = &self.fresh
            && update.serving.name == old.name
        {
            return Some(update.clone());
        }
        let outcome = old.readmit(wanted, &config.options(self.entry), trust);
        if let (Err(why), Err(error)) = (&outcome, &mut self.fresh)
            && why.message() != error.message()
        {
            let note = format!("its last good version is withdrawn: {}", why.message());
            *error = error.clone().with_note(note);
        }
        outcome.ok()
    }

    fn status(self, config: &Config, chosen: Option<&Version>) -> PackStatus {
        let source = match self.wanted {
            Some(wanted) => wanted.source.to_string(),
            None => format!("entry {} of `packs`", self.number),
        };
        let error = self.fresh.err().map(|error| match self.wanted {
            None => config.blame(self.entry, error.context(&source)),
            // A place in a file already tells the pack.
            Some(_) if error.location().is_some() => config.without_credentials(error),
            Some(_) => error.context(&source),
        });
        PackStatus {
            read_back: None,
            source,
            active: chosen.map(|version| version.pack.verified().clone()),
            error,
        }
    }
}

impl Serving {
    /// Admits the files under the current trust and pins, with no more than the current grants.
    fn readmit(
        &self,
        wanted: &Wanted,
        asked: &PackOptions,
        trust: &Trust,
    ) -> Result<Version, Error> {
        let verified = wanted.admit(&self.delivery, trust)?;
        if wanted.source == self.source
            && let Ok(pack) = Pack::compile(&verified, asked)
        {
            let mut serving = self.clone();
            serving.options = asked.clone();
            return Ok(Version { serving, pack });
        }

        // Options that came with another digest were meant for other files, so what they newly
        // grant is withheld, and their settings and bounds may not even fit.
        let (old, mut cautious) = (&self.options, asked.clone());
        cautious.grants.retain(|grant| old.grants.contains(grant));
        cautious.actions.retain(|grant| old.actions.contains(grant));
        (cautious.settings, cautious.disable) = (old.settings.clone(), old.disable.clone());
        Ok(Version {
            pack: Pack::compile(&verified, &cautious)?,
            serving: self.clone(),
        })
    }
}

impl Config {
    fn options(&self, entry: &PackEntry) -> PackOptions {
        if entry.has_every_grant {
            return PackOptions {
                is_builtin: entry.builtin.is_some(),
                ..PackOptions::unrestricted()
            };
        }
        let (asked, limits) = (self.document.limits, cel::Limits::default());
        let limits = asked
            .cost
            .map_or(limits, |cost| limits.with_cost(cost.get()));
        PackOptions {
            settings: entry.settings.clone(),
            disable: entry.disable.clone(),
            grants: entry.grants.clone(),
            actions: entry.actions.clone(),
            all_actions: false,
            budget: asked.budget,
            waits: entry.waits.clone(),
            is_builtin: entry.builtin.is_some(),
            redact_all: entry.redact_all,
            limits: asked
                .memory
                .map_or(limits, |bytes| limits.with_memory(bytes.get())),
        }
    }

    /// The catalog of `packs`, and of those that the application added ready-made.
    pub(in crate::load) fn catalog(
        &self,
        packs: impl IntoIterator<Item = Pack>,
    ) -> Result<Catalog, Error> {
        let document = &self.document;
        let packs = self.compiled.iter().cloned().chain(packs);
        let builder = packs.fold(Catalog::builder(), CatalogBuilder::pack);
        let excluded = document.exclude.namespaces.iter();
        let builder = builder.exclude_namespaces(excluded.map(|name| name.as_str()));
        let builder = builder.silences(Silences {
            entries: document.silence.iter().map(|it| (**it).clone()).collect(),
            disregards_annotation: document.silence_by_annotation == Some(false),
        });
        match &document.generic_groups {
            Some(groups) => builder.generic_groups(groups).build(),
            None => builder.build(),
        }
    }
}
