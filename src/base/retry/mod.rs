//! The one policy for trying again: how long to wait, and when to give up.

#[cfg(any(feature = "kube", feature = "prometheus"))]
mod server;

use std::time::Duration;

use tokio::time::Instant;

#[cfg(any(feature = "kube", feature = "prometheus"))]
pub(crate) use server::{Attempt, Retry, quote};

/// The time for one request with all its attempts, unless the caller sets another.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

const MAX_ATTEMPTS: u32 = 5;
/// A server that says when to come back is only busy, so it gets more attempts.
const MAX_INVITED_ATTEMPTS: u32 = 10;

/// Waits that double up to a limit. Each varies by a quarter, so that clients which failed together
/// do not come back together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Backoff {
    next: Duration,
    longest: Duration,
}

impl Backoff {
    pub(crate) const fn new(first: Duration, longest: Duration) -> Self {
        Self {
            next: first,
            longest,
        }
    }

    pub(crate) fn next_wait(&mut self) -> Duration {
        let wait = self.next.mul_f64(0.75 + fastrand::f64() / 2.0);
        self.next = (self.next * 2).min(self.longest);
        wait
    }
}

/// The attempts at one request.
#[derive(Debug)]
pub(crate) struct Attempts {
    failed: u32,
    backoff: Backoff,
    deadline: Instant,
}

impl Attempts {
    pub(crate) fn until(deadline: Instant) -> Self {
        Self {
            failed: 0,
            backoff: Backoff::new(Duration::from_millis(100), Duration::from_millis(1600)),
            deadline,
        }
    }

    /// Counts a failure, and gives the wait before the next attempt, if there is to be one.
    /// `asked` is the server's `Retry-After`.
    pub(crate) fn wait_after_failure(&mut self, asked: Option<Duration>) -> Option<Duration> {
        self.failed += 1;
        let most = asked.map_or(MAX_ATTEMPTS, |_| MAX_INVITED_ATTEMPTS);
        let wait = self.backoff.next_wait().max(asked.unwrap_or_default());
        let left = self.deadline.saturating_duration_since(Instant::now());
        (self.failed < most && wait < left).then_some(wait)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_the_longest() {
        let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(5));
        for expected in [1.0, 2.0, 4.0, 5.0, 5.0] {
            let share = backoff.next_wait().as_secs_f64() / expected;
            assert!((0.75..=1.25).contains(&share), "{share} of {expected} s");
        }
    }
}
