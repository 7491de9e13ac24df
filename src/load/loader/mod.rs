//! Reads all that a catalog depends on, and makes a new one when any of it has changed.

mod admit;
mod assemble;
mod faults;
#[cfg(feature = "oci")]
pub(crate) mod images;
mod signers;
pub(super) mod snapshot;
mod source;

use std::sync::Arc;
use std::time::Duration;

use admit::Wanted;
use assemble::Serving;
#[cfg(feature = "oci")]
use images::background::Pulls;
use signers::KeyFiles;
use snapshot::{PackStatus, Snapshot};
use source::Source;

use super::config::Config;
use super::config::document::PackEntry;
use super::watch;
use crate::Error;
use crate::base::yaml::Spanned;
use crate::engine::catalog::Catalog;
use crate::supply::source::Delivery;
use crate::supply::trust::Trust;

impl Config {
    /// Fetches, verifies and compiles every pack, pulling images in parallel.
    ///
    /// The work is done on another thread and on rayon's global pool, so this needs no particular
    /// runtime and blocks none.
    ///
    /// # Errors
    ///
    /// If any key or pack fails: see [`Snapshot::check`].
    pub async fn load(&self) -> Result<Catalog, Error> {
        self.load_each().await?.into_complete()
    }

    /// [`load`](Self::load), blocking the calling thread.
    ///
    /// # Errors
    ///
    /// If any key or pack fails: see [`Snapshot::check`].
    pub fn load_blocking(&self) -> Result<Catalog, Error> {
        load_once(self.clone())?.into_complete()
    }

    /// Loads the packs that can be loaded, and says of each of the others why not.
    ///
    /// # Errors
    ///
    /// Only if no catalog at all can be made.
    pub async fn load_each(&self) -> Result<Snapshot, Error> {
        let config = self.clone();
        watch::on_thread(move || load_once(config)).await?
    }
}

fn load_once(config: Config) -> Result<Snapshot, Error> {
    let mut loader = Loader::new(config)?;
    loader.step(None);
    Ok(loader.snapshot)
}

pub(super) struct Loader {
    config: Config,
    /// Why the config's file is not `config`.
    file_error: Option<Error>,
    /// What `requirements` was made from. `None` when the config is new.
    keys: Option<KeyFiles>,
    requirements: Requirements,
    /// What is wrong with the rest of the config, given the packs that loaded.
    faults: Vec<Error>,
    deliveries: Vec<Result<Delivery, Error>>,
    #[cfg(feature = "oci")]
    pulls: Pulls,
    serving: Vec<Serving>,
    snapshot: Snapshot,
}

/// What the config and its keys ask for.
#[derive(Default)]
struct Requirements {
    trust: Arc<Trust>,
    signer_errors: Vec<Error>,
    /// The entries of `packs`, with their numbers.
    entries: Vec<(usize, Spanned<PackEntry>)>,
    /// One for each of `entries`.
    wanted: Vec<Result<Wanted, Error>>,
}

impl Loader {
    pub(super) fn new(config: Config) -> Result<Self, Error> {
        Ok(Self {
            snapshot: Snapshot {
                catalog: config.catalog([])?,
                generation: 0,
                config: config.clone(),
                config_errors: Arc::default(),
                packs: Arc::default(),
            },
            config,
            file_error: None,
            keys: None,
            requirements: Requirements::default(),
            faults: Vec::new(),
            deliveries: Vec::new(),
            #[cfg(feature = "oci")]
            pulls: Pulls::default(),
            serving: Vec::new(),
        })
    }

    pub(super) fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// Has the next step try failed pulls again, under a new config if one is given.
    pub(super) fn request(&mut self, config: Option<Config>) {
        if let Some(config) = config.filter(|config| !config.is_same_as(&self.config)) {
            (self.config, self.keys, self.file_error) = (config, None, None);
        }
        #[cfg(feature = "oci")]
        self.pulls.retry_now();
    }

    pub(super) fn is_pulling(&self) -> bool {
        #[cfg(feature = "oci")]
        return self.pulls.is_busy();
        #[cfg(not(feature = "oci"))]
        false
    }

    /// Looks at everything once, waiting at most `patience` for pulls. Tells if the snapshot changed.
    pub(super) fn step(&mut self, patience: Option<Duration>) -> bool {
        self.read_config();
        let is_config_new = self.keys.is_none();
        let are_terms_new = self.read_terms();
        #[cfg(feature = "oci")]
        self.pulls
            .advance(&self.config, &self.requirements, are_terms_new, patience);
        #[cfg(not(feature = "oci"))]
        let _ = patience;

        let deliveries = self.read_sources(are_terms_new);
        let mut has_changed = false;
        if are_terms_new || deliveries != self.deliveries {
            self.deliveries = deliveries;
            has_changed = self.assemble(is_config_new);
        }
        let errors = self
            .file_error
            .iter()
            .chain(&self.requirements.signer_errors);
        let config_errors: Arc<[Error]> = errors.chain(&self.faults).cloned().collect();
        has_changed |= config_errors != self.snapshot.config_errors;
        self.snapshot.config_errors = config_errors;
        has_changed
    }

    fn read_config(&mut self) {
        // A config that was just given is as fresh as its file, which if a pipe cannot be read twice.
        if self.keys.is_some() {
            match self.config.reread() {
                Ok(None) => self.file_error = None,
                Ok(Some(config)) => match config.catalog([]) {
                    Ok(_) => self.request(Some(config)),
                    Err(error) => self.file_error = Some(error),
                },
                Err(error) => self.file_error = Some(error),
            }
        }
    }

    fn read_terms(&mut self) -> bool {
        let keys = KeyFiles::read(&self.config);
        if self.keys.as_ref() == Some(&keys) {
            return false;
        }
        let (trust, signer_errors) = keys.trust(&self.config);
        let entries = self.config.entries();
        self.requirements = Requirements {
            trust: Arc::new(trust),
            signer_errors,
            wanted: entries
                .iter()
                .map(|(_, entry)| Wanted::new(entry))
                .collect(),
            entries,
        };
        self.keys = Some(keys);
        true
    }

    fn read_sources(&self, are_terms_new: bool) -> Vec<Result<Delivery, Error>> {
        let read = |(index, wanted): (usize, &Result<Wanted, Error>)| {
            let source = &wanted.as_ref().map_err(Error::clone)?.source;
            let has_loaded = self
                .snapshot
                .packs
                .get(index)
                .is_some_and(|p| p.error.is_none());
            match (source, self.deliveries.get(index)) {
                #[cfg(feature = "oci")]
                (Source::Image(reference), _) => self.pulls.delivery(reference),
                // These cannot change, but for a layout gaining a signature that it lacked.
                (Source::Builtin(_) | Source::Layout(..), Some(same))
                    if has_loaded && !are_terms_new =>
                {
                    same.clone()
                }
                _ => source.read(&self.config),
            }
        };
        self.requirements
            .wanted
            .iter()
            .enumerate()
            .map(read)
            .collect()
    }

    fn assemble(&mut self, is_config_new: bool) -> bool {
        let _span = tracing::debug_span!("load", packs = self.deliveries.len()).entered();
        let outcome = assemble::assemble(
            &self.config,
            &self.requirements,
            &self.deliveries,
            &self.serving,
        );
        let outcome = match outcome {
            Ok(outcome) => outcome,
            // Not expected, since a config is tried without packs before it is taken on.
            Err(error) => {
                self.faults = vec![error];
                return true;
            }
        };
        self.faults = self.config.faults(&outcome.catalog);
        outcome.statuses.iter().for_each(PackStatus::count);
        let (old, new) = (&self.snapshot.packs, &outcome.statuses);
        // The same files from a new source end the stand-in, whose options were the old ones.
        let [old_sources, new_sources] =
            [&self.serving, &outcome.serving].map(|all| all.iter().map(|pack| &pack.source));
        let is_same_catalog = !is_config_new
            && old_sources.eq(new_sources)
            && old.len() == new.len()
            && old.iter().zip(new).all(|(old, new)| old.serves_as(new));
        let is_same =
            is_same_catalog && old.iter().zip(new).all(|(old, new)| old.error == new.error);

        // A watcher starts over for each new catalog, so an equal one is not passed off as new.
        if !is_same_catalog {
            self.snapshot.catalog = outcome.catalog;
            self.snapshot.config = self.config.clone();
            self.snapshot.generation += 1;
        }
        self.snapshot.packs = outcome.statuses.into();
        self.serving = outcome.serving;
        !is_same
    }
}
