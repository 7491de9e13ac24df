//! Answers that take a request each, and so are fetched under a budget.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use futures_util::future::join_all;

use super::Answer;
use crate::Error;

/// The most logs, and the most distinct PromQL queries, that one pass fetches for one pack.
const MAX_FETCHES: usize = 200;

/// The most memory that a pack's logs take in one pass, and the most that its samples do.
const MAX_BYTES: usize = 512 << 20;

/// The most lists or PromQL queries that are in flight at once.
pub(super) const CONCURRENCY: usize = 8;

/// The name of the pack that asks. Each has its own budget, so that none can starve another.
pub(crate) type Asker = Arc<str>;

/// A kind of answer.
pub(super) trait Ration {
    /// Such as "container logs".
    const WHAT: &str;
    /// The most requests that are in flight at once.
    const AT_ONCE: usize;

    /// About how much memory it takes.
    fn bytes(&self) -> usize;
}

#[derive(Clone, Copy, Debug, Default)]
struct Spent {
    fetches: usize,
    bytes: usize,
}

#[derive(Debug)]
pub(super) struct Rationed<K, T> {
    answers: HashMap<K, Answer<T>>,
    spent: HashMap<Asker, Spent>,
    /// What a pack that has spent its budget gets for any further request.
    refusals: HashMap<Asker, Answer<T>>,
}

impl<K: Clone + Eq + Hash, T: Ration> Rationed<K, T> {
    pub(super) fn get(&self, request: &K, asker: &str) -> Option<&Answer<T>> {
        self.answers
            .get(request)
            .or_else(|| self.refusals.get(asker))
    }

    /// Answers `needs`, which are sorted. Of the packs that share a request, the first that can
    /// pays for it.
    pub(super) async fn fetch<F: Future<Output = Answer<T>>>(
        &mut self,
        needs: Vec<(K, Asker)>,
        ask: impl Fn(K) -> F,
    ) {
        let requests = Vec::from_iter(needs.chunk_by(|a, b| a.0 == b.0));
        for batch in requests.chunks(T::AT_ONCE) {
            let mut paid = Vec::new();
            for &askers in batch {
                if let Some(request) =
                    self.pay(askers, |spent| spent.fetches += 1, Spent::may_fetch)
                {
                    paid.push((request, askers));
                }
            }
            let answers = join_all(paid.iter().map(|&(request, _)| ask(request.clone()))).await;
            for ((request, askers), answer) in paid.into_iter().zip(answers) {
                let bytes = match &answer {
                    Answer::Found(found) => found.bytes(),
                    _ => 0,
                };
                if self
                    .pay(askers, |spent| spent.bytes += bytes, Spent::has_room)
                    .is_some()
                {
                    self.answers.insert(request.clone(), answer);
                }
            }
        }

        let unanswered = needs
            .iter()
            .filter(|(it, _)| !self.answers.contains_key(it));
        for asker in BTreeSet::from_iter(unanswered.map(|(_, asker)| asker)) {
            self.refuse(asker);
        }
    }

    pub(super) fn refuse(&mut self, asker: &Asker) {
        self.refusals.insert(Arc::clone(asker), self.refusal(asker));
    }

    /// Charges for a request that is made elsewhere, if `asker` can pay.
    pub(super) fn reserve(&mut self, asker: &Asker) -> bool {
        let spent = self.spent.entry(Arc::clone(asker)).or_default();
        let may_fetch = spent.may_fetch();
        spent.fetches += usize::from(may_fetch);
        may_fetch
    }

    /// Takes in the answer to one request that was [reserved](Self::reserve), if there is room.
    pub(super) fn absorb(&mut self, mut other: Self) {
        for (asker, spent) in other.spent {
            if self.spent_by(&asker).has_room() {
                self.spent.entry(asker).or_default().bytes += spent.bytes;
                self.answers.extend(other.answers.drain());
            }
        }
    }

    pub(super) fn take_over(&mut self, request: &K, other: &mut Self) {
        self.answers.extend(other.answers.remove_entry(request));
    }

    pub(super) fn without_refusals(mut self) -> Self {
        self.refusals.clear();
        self
    }

    /// Charges the first of `askers` that is `able`, and gives their request if there was one.
    fn pay<'n>(
        &mut self,
        askers: &'n [(K, Asker)],
        charge: impl FnOnce(&mut Spent),
        able: fn(Spent) -> bool,
    ) -> Option<&'n K> {
        let (request, asker) = askers
            .iter()
            .find(|(_, asker)| able(self.spent_by(asker)))?;
        charge(self.spent.entry(Arc::clone(asker)).or_default());
        Some(request)
    }

    fn spent_by(&self, asker: &str) -> Spent {
        self.spent.get(asker).copied().unwrap_or_default()
    }

    fn refusal(&self, asker: &str) -> Answer<T> {
        if let Some(why) = self.why_unavailable() {
            return Answer::Unavailable(why.to_owned());
        }
        let most = if self.spent_by(asker).has_room() {
            MAX_FETCHES.to_string()
        } else {
            format!("{} MiB of", MAX_BYTES >> 20)
        };
        Answer::Failed(Error::retry(format!(
            "one pass fetches at most {most} {} for a pack, and `{asker}` asked for more",
            T::WHAT
        )))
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

impl Spent {
    fn may_fetch(self) -> bool {
        self.fetches < MAX_FETCHES && self.has_room()
    }

    fn has_room(self) -> bool {
        self.bytes < MAX_BYTES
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

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::future::ready;

    use futures_util::FutureExt;

    use super::*;

    struct Large;

    impl Ration for Large {
        const WHAT: &str = "answers";
        const AT_ONCE: usize = CONCURRENCY;

        fn bytes(&self) -> usize {
            MAX_BYTES / 3 + 1
        }
    }

    #[test]
    fn a_pack_past_its_memory_asks_no_more_and_costs_another_pack_nothing() {
        let mut needs = Vec::from_iter((0..100).map(|n| (n, Asker::from("greedy"))));
        needs.extend([5, 50].map(|n| (n, Asker::from("honest"))));
        needs.sort();
        let (mut rationed, asked) = (Rationed::default(), Cell::new(0));
        let ask = |_| {
            asked.set(asked.get() + 1);
            ready(Answer::Found(Large))
        };
        rationed.fetch(needs, ask).now_or_never().unwrap();

        assert_eq!(asked.get(), CONCURRENCY + 1);
        let kept = BTreeSet::from_iter(rationed.answers.keys().copied());
        assert_eq!(kept, BTreeSet::from([0, 1, 2, 5, 50]));
        let Some(Answer::Failed(error)) = rationed.get(&3, "greedy") else {
            panic!("it is not refused");
        };
        assert!(
            error.message().contains("at most 512 MiB of answers"),
            "{error}"
        );
        assert!(rationed.get(&3, "honest").is_none());
    }
}
