//! Chooses the version of each pack that serves, so that one pack's fault is only its own.

use super::document::PackEntry;
use super::entry::{Source, Wanted};
use super::loader::Terms;
use super::{Config, PackStatus};
use crate::catalog::{Catalog, CatalogBuilder, Pack, PackOptions};
use crate::source::Delivery;
use crate::trust::Verified;
use crate::yaml::Spanned;
use crate::{Error, cel};

/// The last good files of a pack. They are verified again each time that they are used.
#[derive(Clone)]
pub(super) struct Serving {
    source: Source,
    name: String,
    delivery: Delivery,
}

pub(super) struct Outcome {
    pub(super) catalog: Catalog,
    pub(super) statuses: Vec<PackStatus>,
    pub(super) serving: Vec<Serving>,
}

/// One entry of `packs`.
struct Slot<'a> {
    entry: &'a Spanned<PackEntry>,
    wanted: Option<&'a Wanted>,
    last_good: Option<&'a Serving>,
    /// What the source has now.
    fresh: Result<Version, Error>,
    chosen: Option<Version>,
}

#[derive(Clone)]
struct Version {
    serving: Serving,
    verified: Verified,
    pack: Pack,
}

/// Fails only if not even a catalog of no packs can be made.
pub(super) fn assemble(
    config: &Config,
    terms: &Terms,
    deliveries: &[Result<Delivery, Error>],
    before: &[Serving],
) -> Result<Outcome, Error> {
    let prepare = |entry: &PackEntry, wanted: &Wanted, source: &Source, delivery: &Delivery| {
        let verified = wanted.admit(delivery, &terms.trust)?;
        Ok::<_, Error>(Version {
            pack: Pack::compile(&verified, &config.options(entry))?,
            serving: Serving {
                source: source.clone(),
                name: verified.manifest().name().to_owned(),
                delivery: delivery.clone(),
            },
            verified,
        })
    };
    let entries = config
        .document
        .packs
        .iter()
        .zip(&terms.wanted)
        .zip(deliveries);
    let mut slots = Vec::from_iter(entries.map(|((entry, wanted), delivery)| {
        let fresh = match (wanted, delivery) {
            (Ok(wanted), Ok(delivery)) => prepare(entry, wanted, &wanted.source, delivery),
            (Err(error), _) | (_, Err(error)) => Err(error.clone()),
        };
        Slot {
            entry,
            wanted: wanted.as_ref().ok(),
            last_good: None,
            chosen: fresh.as_ref().ok().cloned(),
            fresh,
        }
    }));

    let is_whole = slots.iter().all(|slot| slot.fresh.is_ok());
    if let Some(Ok(catalog)) = is_whole.then(|| config.catalog(chosen(&slots))) {
        return Ok(outcome(config, catalog, slots));
    }

    // Last good versions get their places first, so that no update can push another pack out.
    match_with(&mut slots, before);
    let mut fallbacks = Vec::new();
    for slot in &mut slots {
        slot.chosen = None;
        let old = slot.wanted.zip(slot.last_good);
        let old = old.map(|(wanted, old)| prepare(slot.entry, wanted, &old.source, &old.delivery));
        if let (Some(Err(why)), Err(error)) = (&old, &mut slot.fresh)
            && why.message() != error.message()
        {
            let note = format!("its last good version is withdrawn: {}", why.message());
            *error = error.clone().with_note(note);
        }
        fallbacks.push(old.and_then(Result::ok));
    }
    let mut catalog = config.catalog([])?;
    place(config, &mut slots, fallbacks, &mut catalog);
    let updates = Vec::from_iter(slots.iter().map(|slot| slot.fresh.clone().ok()));
    let misfits = place(config, &mut slots, updates, &mut catalog);
    for (slot, misfit) in slots.iter_mut().zip(misfits) {
        if let Some(error) = misfit {
            slot.fresh = Err(error);
        }
    }
    Ok(outcome(config, catalog, slots))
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
            slot.last_good = unclaimed
                .iter()
                .position(matches)
                .map(|at| unclaimed.remove(at));
        }
    }
}

/// Puts each slot's offer in its place if the catalog still builds, and tells why not for the rest.
fn place(
    config: &Config,
    slots: &mut [Slot<'_>],
    mut offers: Vec<Option<Version>>,
    catalog: &mut Catalog,
) -> Vec<Option<Error>> {
    let mut misfits = vec![None; slots.len()];
    // A pack may need one that comes after it.
    let mut has_progressed = true;
    while std::mem::take(&mut has_progressed) {
        for (index, (offer, misfit)) in offers.iter_mut().zip(&mut misfits).enumerate() {
            let Some(version) = offer else { continue };
            let packs = slots
                .iter()
                .enumerate()
                .filter_map(|(at, slot)| match at == index {
                    true => Some(&*version),
                    false => slot.chosen.as_ref(),
                });
            match (
                config.catalog(packs.map(|v| v.pack.clone())),
                slots.get_mut(index),
            ) {
                (Ok(built), Some(slot)) => {
                    (*catalog, slot.chosen, *misfit) = (built, offer.take(), None);
                    has_progressed = true;
                }
                (outcome, _) => *misfit = outcome.err(),
            }
        }
    }
    misfits
}

fn chosen(slots: &[Slot<'_>]) -> impl Iterator<Item = Pack> {
    slots
        .iter()
        .filter_map(|slot| Some(slot.chosen.as_ref()?.pack.clone()))
}

fn outcome(config: &Config, catalog: Catalog, slots: Vec<Slot<'_>>) -> Outcome {
    let (mut statuses, mut serving) = (Vec::new(), Vec::new());
    for (number, slot) in (1..).zip(slots) {
        let source = slot.wanted.map(|wanted| wanted.source.to_string());
        let error = slot.fresh.err().map(|error| match &source {
            None => config.blame(slot.entry, error),
            // A place in a file already tells the pack.
            Some(_) if error.location().is_some() => config.discreet(error),
            Some(source) => error.context(source),
        });
        let (active, files) = slot.chosen.map(|v| (v.verified, v.serving)).unzip();
        serving.extend(files);
        statuses.push(PackStatus {
            source: source.unwrap_or_else(|| format!("entry {number} of `packs`")),
            active,
            error,
        });
    }
    Outcome {
        catalog,
        statuses,
        serving,
    }
}

impl Config {
    fn options(&self, entry: &PackEntry) -> PackOptions {
        if entry.has_every_grant {
            return PackOptions::unrestricted();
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
            redact_all: entry.redact_all,
            limits: asked
                .memory
                .map_or(limits, |bytes| limits.with_memory(bytes.get())),
        }
    }

    /// The catalog of `packs`, and of those that the application added ready-made.
    pub(super) fn catalog(&self, packs: impl IntoIterator<Item = Pack>) -> Result<Catalog, Error> {
        let document = &self.document;
        let packs = self.compiled.iter().cloned().chain(packs);
        let builder = packs.fold(Catalog::builder(), CatalogBuilder::pack);
        let builder = builder.exclude_namespaces(&document.exclude.namespaces);
        let groups = document.generic_groups.iter();
        groups.fold(builder, CatalogBuilder::generic_groups).build()
    }
}
