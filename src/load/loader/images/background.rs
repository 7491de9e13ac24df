//! Pulls images in the background, and remembers how each pull ended.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};

use super::fetch::ImageRequest;
use crate::Error;
use crate::base::retry::Backoff;
use crate::load::config::Config;
use crate::load::loader::Requirements;
use crate::load::loader::admit::Wanted;
use crate::load::loader::source::Source;
use crate::load::watch;
use crate::supply::source::{Delivery, Reference};

const PARALLEL_PULLS: usize = 32;
const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(300));

type FinishedPull = (Reference, Result<Delivery, Error>);

pub(crate) struct Pulls {
    ended: HashMap<Reference, Result<Delivery, Error>>,
    running: HashSet<Reference>,
    channel: (Sender<FinishedPull>, Receiver<FinishedPull>),
    /// When the failures are next tried. Even a refusal is, since a signature may be added.
    retry_at: Option<Instant>,
    backoff: Backoff,
    /// Whether a retry was asked for after the running pulls began, perhaps under an older config.
    is_retry_owed: bool,
}

impl Default for Pulls {
    fn default() -> Self {
        Self {
            ended: HashMap::new(),
            running: HashSet::new(),
            channel: mpsc::channel(),
            retry_at: None,
            backoff: BACKOFF,
            is_retry_owed: false,
        }
    }
}

impl Pulls {
    pub(crate) fn delivery(&self, reference: &Reference) -> Result<Delivery, Error> {
        let ended = self.ended.get(reference).cloned();
        ended.unwrap_or_else(|| Err(Error::retry("it is still being pulled")))
    }

    pub(crate) fn is_busy(&self) -> bool {
        !self.running.is_empty() || self.is_retry_owed
    }

    pub(crate) fn retry_now(&mut self) {
        (self.retry_at, self.backoff) = (None, BACKOFF);
        self.is_retry_owed = !self.running.is_empty();
    }

    /// Starts the pulls that are due, and waits at most `patience` for all that are running.
    pub(in crate::load::loader) fn advance(
        &mut self,
        config: &Config,
        requirements: &Requirements,
        are_terms_new: bool,
        patience: Option<Duration>,
    ) {
        let mut images = HashMap::new();
        for wanted in requirements.wanted.iter().flatten() {
            if let Source::Image(reference) = &wanted.source {
                images.entry(reference).or_insert(wanted);
            }
        }
        self.ended
            .retain(|reference, _| images.contains_key(reference));
        self.running
            .retain(|reference| images.contains_key(reference));
        if are_terms_new || (self.is_retry_owed && self.running.is_empty()) {
            self.retry_now();
        }

        let is_retry_due = self
            .retry_at
            .is_none_or(|at| at <= Instant::now() && !self.is_busy());
        images.retain(|reference, wanted| match self.ended.get(*reference) {
            _ if self.running.contains(*reference) => false,
            None => true,
            Some(Err(_)) => is_retry_due,
            // After a rotation, the registry may have a signature that our copy lacks.
            Some(Ok(held)) => is_retry_due && wanted.admit(held, &requirements.trust).is_err(),
        });
        self.start(config, requirements, images);
        self.collect(patience);
        if is_retry_due {
            self.retry_at = Some(Instant::now() + self.backoff.next_wait());
        }
    }

    fn start(
        &mut self,
        config: &Config,
        requirements: &Requirements,
        images: HashMap<&Reference, &Wanted>,
    ) {
        if images.is_empty() {
            return;
        }
        let (config, trust) = (config.clone(), requirements.trust.clone());
        let pulls = Vec::from_iter(images.into_iter().map(|(reference, wanted)| {
            self.running.insert(reference.clone());
            let reply = Reply {
                reference: reference.clone(),
                outcome: None,
                sender: self.channel.0.clone(),
            };
            (reply, wanted.clone())
        }));
        // If the thread or its runtime cannot start, each `Reply` says so as it is dropped.
        let _ = watch::spawn(move || {
            let pull = async |(mut reply, wanted): (Reply, Wanted)| {
                let admit = |delivery: &Delivery| wanted.admit(delivery, &trust);
                let request = ImageRequest {
                    reference: &reply.reference,
                    signature_repository: wanted.signature_repository.as_ref(),
                    wants_every_signature: false,
                };
                let fetched = config.fetch(request, &trust, &admit).await;
                reply.outcome = Some(fetched.map(|(image, _)| image.delivery));
                drop(reply);
            };
            if let Ok(runtime) = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
            {
                runtime.block_on(stream::iter(pulls).for_each_concurrent(PARALLEL_PULLS, pull));
            }
        });
    }

    fn collect(&mut self, patience: Option<Duration>) {
        let started = Instant::now();
        while !self.running.is_empty() {
            let left = patience.map_or(Duration::MAX, |all| all.saturating_sub(started.elapsed()));
            let Ok((reference, outcome)) = self.channel.1.recv_timeout(left) else {
                return;
            };
            if self.running.remove(&reference) {
                self.ended.insert(reference, outcome);
            }
        }
    }
}

/// Reports on a pull when it is dropped, so that none can end unheard and be awaited for ever.
struct Reply {
    reference: Reference,
    outcome: Option<Result<Delivery, Error>>,
    sender: Sender<FinishedPull>,
}

impl Drop for Reply {
    fn drop(&mut self) {
        let outcome = self.outcome.take().unwrap_or_else(|| Err(watch::stopped()));
        // The loader may have gone meanwhile.
        let _ = self.sender.send((self.reference.clone(), outcome));
    }
}
