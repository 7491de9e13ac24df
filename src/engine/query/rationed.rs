//! Answers that take a request each, and so are fetched under a budget.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use futures_util::future::join_all;

use super::Answer;
use crate::Error;

/// The most logs, and the most distinct PromQL queries, that one pass fetches for one pack.
const MAX_FETCHES: usize = 200;

/// The most requests that are in flight at once.
pub(super) const CONCURRENCY: usize = 8;

/// The name of the pack that asks. Each has its own budget, so that none can starve another.
pub(crate) type Asker = Arc<str>;

#[derive(Debug)]
pub(super) struct Rationed<K, T> {
    answers: HashMap<K, Answer<T>>,
    spent: HashMap<Asker, usize>,
    /// What a pack that has spent its budget gets for any further request.
    refusals: HashMap<Asker, Answer<T>>,
}

impl<K: Clone + Eq + Hash, T> Rationed<K, T> {
    pub(super) fn get<Q: Eq + Hash + ?Sized>(&self, request: &Q, asker: &str) -> Option<&Answer<T>>
    where
        K: Borrow<Q>,
    {
        self.answers
            .get(request)
            .or_else(|| self.refusals.get(asker))
    }

    /// Answers `needs`, which are sorted. `what` is such as "container logs".
    pub(super) async fn fetch<F: Future<Output = Answer<T>>>(
        &mut self,
        needs: Vec<(K, Asker)>,
        what: &str,
        ask: impl Fn(K) -> F,
    ) {
        let (mut paid, mut refused) = (Vec::new(), BTreeSet::new());
        for (request, asker) in needs {
            if paid.last() == Some(&request) {
                continue;
            }
            match self.spent.entry(Arc::clone(&asker)).or_default() {
                &mut MAX_FETCHES => drop(refused.insert(asker)),
                spent => {
                    *spent += 1;
                    paid.push(request);
                }
            }
        }

        for batch in paid.chunks(CONCURRENCY) {
            let answers = join_all(batch.iter().cloned().map(&ask)).await;
            self.answers.extend(batch.iter().cloned().zip(answers));
        }
        for asker in refused {
            let refusal = match self.why_unavailable() {
                Some(why) => Answer::Unavailable(why.to_owned()),
                _ => Answer::Failed(Error::retry(format!(
                    "one pass fetches at most {MAX_FETCHES} {what} for a pack, and `{asker}` asked for more"
                ))),
            };
            self.refusals.insert(asker, refusal);
        }
    }

    /// If no request had a source, more would have none either.
    fn why_unavailable(&self) -> Option<&str> {
        let reasons = self.answers.values().map(|answer| match answer {
            Answer::Unavailable(why) => Some(why.as_str()),
            _ => None,
        });
        // `None` is the least.
        reasons.min()?
    }
}

impl<K, T> Default for Rationed<K, T> {
    fn default() -> Self {
        Self {
            answers: HashMap::default(),
            spent: HashMap::default(),
            refusals: HashMap::default(),
        }
    }
}
