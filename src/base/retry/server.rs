//! How long to keep asking a server, and what to repeat of its complaints.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Attempts;
use crate::Error;
use crate::base::error::root_cause;
use crate::base::redact::Redactor;

const MAX_TIMEOUT: Duration = Duration::from_hours(24);

/// After this many requests in a row that nobody answered, those that follow within
/// [`SILENCE_LIFETIME`] get one short attempt. Otherwise a pass would wait out the timeout of each
/// of its hundreds of requests. They are still made, since only one aggregated API may be dead.
const MAX_UNANSWERED: u32 = 8;
const SILENCE_LIFETIME: Duration = Duration::from_secs(5);
const SHORT_ATTEMPTS_PER_TIMEOUT: u32 = 30;

const MAX_QUOTED_BYTES: usize = 300;

/// How one attempt ended.
pub(crate) enum Attempt<T> {
    /// Another attempt would end the same way.
    Settled(Result<T, Error>),
    /// The server cannot answer now, and may have said how long to wait.
    Busy(Error, Option<Duration>),
    /// The connection failed, or broke.
    Unanswered(Error),
}

impl<T> Attempt<T> {
    /// Classifies a failure of the connection to `server`.
    pub(crate) fn broken(
        server: &str,
        error: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        let cause = quote(&root_cause(&error).to_string());
        let error = Error::retry(format!("{server} is unreachable: {cause}")).with_source(error);
        // rustls's errors arrive as text, within an I/O error.
        if cause.contains("certificate") {
            Self::Settled(Err(error))
        } else {
            Self::Unanswered(error)
        }
    }

    pub(crate) fn timed_out(server: &str, limit: Duration) -> Self {
        let message = format!("{server} timed out (the limit is {limit:?})");
        Self::Unanswered(Error::retry(message))
    }

    /// A refusal for now, with the value of its `Retry-After` header.
    pub(crate) fn busy(error: Error, retry_after: Option<&str>) -> Self {
        let seconds = retry_after.and_then(|text| text.parse().ok());
        Self::Busy(error, seconds.map(Duration::from_secs))
    }
}

/// Repeats the requests to one server.
#[derive(Debug)]
pub(crate) struct Retry {
    server: &'static str,
    timeout: Duration,
    silence: Mutex<Option<Silence>>,
}

/// The latest run of requests that got no answer.
#[derive(Debug)]
struct Silence {
    requests: u32,
    last: Instant,
}

impl Retry {
    pub(crate) fn new(server: &'static str, timeout: Duration) -> Self {
        Self {
            server,
            timeout: timeout.min(MAX_TIMEOUT),
            silence: Mutex::default(),
        }
    }

    /// Makes attempts until one settles, or the attempts or the time run out.
    pub(crate) async fn run<T, F>(&self, attempt: impl Fn() -> F) -> Result<T, Error>
    where
        F: Future<Output = Attempt<T>>,
    {
        let outcome = if self.seems_dead() {
            let short = timeout(self.short_timeout(), attempt());
            short.await.unwrap_or_else(|_| self.timed_out())
        } else {
            self.last_attempt(attempt).await
        };
        let mut silence = self.silence.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = silence.take().map_or(0, |silence| silence.requests);
        match outcome {
            Attempt::Settled(result) => result,
            Attempt::Busy(error, _) => Err(error),
            Attempt::Unanswered(error) => {
                let (requests, last) = (earlier.saturating_add(1), Instant::now());
                *silence = Some(Silence { requests, last });
                Err(error)
            }
        }
    }

    /// The time in which a healthy server answers.
    pub(crate) fn short_timeout(&self) -> Duration {
        self.timeout / SHORT_ATTEMPTS_PER_TIMEOUT
    }

    fn seems_dead(&self) -> bool {
        let silence = self.silence.lock().unwrap_or_else(PoisonError::into_inner);
        (silence.as_ref())
            .is_some_and(|it| it.requests >= MAX_UNANSWERED && it.last.elapsed() < SILENCE_LIFETIME)
    }

    fn timed_out<T>(&self) -> Attempt<T> {
        Attempt::timed_out(self.server, self.timeout)
    }

    async fn last_attempt<T, F>(&self, attempt: impl Fn() -> F) -> Attempt<T>
    where
        F: Future<Output = Attempt<T>>,
    {
        let deadline = Instant::now() + self.timeout;
        let (mut attempts, mut outcome) = (Attempts::until(deadline), self.timed_out());
        // If the deadline cuts a later attempt short, the one before it tells more.
        while let Ok(next) = timeout_at(deadline, attempt()).await {
            outcome = next;
            let (error, asked) = match &outcome {
                Attempt::Settled(_) => break,
                Attempt::Busy(error, asked) => (error, *asked),
                Attempt::Unanswered(error) => (error, None),
            };
            let Some(wait) = attempts.wait_after_failure(asked) else {
                break;
            };
            tracing::debug!(%error, ?wait, "trying again");
            sleep(wait).await;
        }
        outcome
    }
}

/// A server's own words, redacted and cut to size.
pub(crate) fn quote(text: &str) -> String {
    Redactor::base().redact_within(text, MAX_QUOTED_BYTES)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::future::{pending, ready};

    use super::*;
    use crate::base::retry::DEFAULT_TIMEOUT;

    /// The attempts made and the whole seconds taken, with a server that always answers so.
    async fn cost(retry: &Retry, outcome: impl Fn(Error) -> Attempt<()>) -> (u32, u64) {
        let (start, attempts) = (Instant::now(), Cell::new(0));
        let result = retry.run(|| {
            attempts.set(attempts.get() + 1);
            ready(outcome(Error::retry("no")))
        });
        assert_eq!(result.await, Err(Error::retry("no")));
        (attempts.get(), start.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn attempts_are_bounded_and_wait_as_the_server_asks() {
        let retry = Retry::new("it", DEFAULT_TIMEOUT);
        let busy = |after| move |error| Attempt::busy(error, after);
        assert_eq!(cost(&retry, |e| Attempt::Settled(Err(e))).await, (1, 0));
        assert_eq!(cost(&retry, busy(None)).await, (5, 1));
        assert_eq!(cost(&retry, busy(Some("3"))).await, (10, 27));
        assert_eq!(cost(&retry, busy(Some("20"))).await, (2, 20));
        let forever = Some("18446744073709551615");
        assert_eq!(cost(&retry, busy(forever)).await, (1, 0));
    }

    #[tokio::test(start_paused = true)]
    async fn a_silent_server_is_not_waited_for_until_it_answers_or_some_time_passes() {
        let retry = Retry::new("it", DEFAULT_TIMEOUT);
        let seconds_for = async |requests| {
            let start = Instant::now();
            for _ in 0..requests {
                let error = retry.run(pending::<Attempt<()>>).await.unwrap_err();
                assert_eq!(error.message(), "it timed out (the limit is 30s)");
            }
            start.elapsed().as_secs()
        };
        assert_eq!(seconds_for(8).await, 8 * 30);
        assert_eq!(seconds_for(100).await, 100);

        sleep(SILENCE_LIFETIME).await;
        assert_eq!(seconds_for(2).await, 30 + 1);

        assert_eq!(retry.run(|| ready(Attempt::Settled(Ok(1)))).await, Ok(1));
        assert_eq!(seconds_for(2).await, 2 * 30);
    }
}
