//! HTTP with a deadline, bounded bodies, retries and redirects.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, Method, Proxy, Url, header};
use tokio::time::Instant;

use super::Endpoint;
use super::reply::{Reply, authority};
use crate::Error;
use crate::base::disk;
use crate::base::error::root_cause;
use crate::base::https;
use crate::base::retry::{Attempts, DEFAULT_TIMEOUT};

/// Silence for a third of the timeout is a stall. Giving up at the second leaves time to finish.
const MAX_STALLS: u32 = 2;
const MAX_REDIRECTS: usize = 5;
/// Bytes of an error's body that are read.
const MAX_ERROR_BYTES: u64 = 16 << 10;

pub(super) struct Request<'a> {
    method: Method,
    pub(super) url: Url,
    accept: &'a str,
    body: Option<(&'a str, &'a [u8])>,
    /// The most bytes that a successful answer may have. Without it, the body is not read.
    limit: Option<u64>,
}

impl<'a> Request<'a> {
    pub(super) fn new(method: Method, url: Url) -> Self {
        Self {
            method,
            url,
            accept: "*/*",
            body: None,
            limit: None,
        }
    }

    pub(super) fn accepting(self, accept: &'a str) -> Self {
        Self { accept, ..self }
    }

    pub(super) fn body(self, content_type: &'a str, bytes: &'a [u8]) -> Self {
        let body = Some((content_type, bytes));
        Self { body, ..self }
    }

    pub(super) fn reading(self, limit: u64) -> Self {
        let limit = Some(limit);
        Self { limit, ..self }
    }

    /// Has `send` ask each URL that the request is redirected to, and choose the login for it.
    pub(super) async fn follow(
        &self,
        send: impl AsyncFn(&Url) -> Result<Reply, Error>,
    ) -> Result<Reply, Error> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            // A body may be a login too.
            if self.body.is_some() && url.origin() != self.url.origin() {
                let message = format!("refused to redirect an upload to {}", authority(&url));
                return Err(Error::untrusted(message));
            }
            let reply = send(&url).await?;
            match reply.status.as_u16() {
                301..=303 | 307 | 308 => url = reply.location()?,
                _ => return Ok(reply),
            }
        }
        Err(Error::retry(format!(
            "{} redirected more than {MAX_REDIRECTS} times",
            authority(&self.url)
        )))
    }
}

/// What goes in the `Authorization` header. It has no `Debug`, so that it cannot be logged.
#[derive(Clone, PartialEq)]
pub(super) enum Proof {
    Password(String, String),
    Token(String),
}

pub(super) struct Transport {
    client: Client,
    pub(super) timeout: Duration,
    pub(super) deadline: Instant,
}

/// Why one attempt failed.
pub(super) enum Failure {
    Final(Error),
    Stalled(Error),
    /// With the wait that the server asked for.
    Passing(Error, Option<Duration>),
}

/// Passes an answer that another attempt would not change.
pub(super) fn settled(reply: Reply) -> Result<Reply, Failure> {
    match reply.status.as_u16() {
        408 | 429 | 500 | 502.. => {
            let error = Error::retry(reply.describe());
            Err(Failure::Passing(error, reply.retry_after()))
        }
        _ => Ok(reply),
    }
}

impl Transport {
    pub(super) fn new(endpoint: &Endpoint) -> Result<Self, Error> {
        let timeout = endpoint.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let proxy = endpoint.proxy.as_deref().map(Proxy::all).transpose();
        let proxy = proxy.map_err(|_| Error::invalid("the registry's `proxy` is not a URL"))?;
        let configure = |builder: ClientBuilder| {
            let builder = builder
                .connect_timeout(timeout / 3)
                .read_timeout(timeout / 3);
            match &proxy {
                Some(proxy) => builder.proxy(proxy.clone()),
                None => builder,
            }
        };
        let client = https::client(endpoint.ca_file.as_deref(), configure)?;
        Ok(Self {
            client,
            timeout,
            deadline: Instant::now() + timeout,
        })
    }

    /// Sends a request to `url` until the answer is settled. A redirect is such an answer.
    pub(super) async fn send(
        &self,
        request: &Request<'_>,
        url: &Url,
        proof: Option<&Proof>,
    ) -> Result<Reply, Error> {
        self.retry(async || settled(self.exchange(request, url, proof).await?))
            .await
    }

    pub(super) async fn retry<T>(
        &self,
        attempt: impl AsyncFn() -> Result<T, Failure>,
    ) -> Result<T, Error> {
        let (mut attempts, mut stalls) = (Attempts::until(self.deadline), 0);
        loop {
            let (error, asked) = match attempt().await {
                Ok(reply) => return Ok(reply),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Passing(error, asked)) => (error, asked),
                Err(Failure::Stalled(error)) => {
                    stalls += 1;
                    (error, None)
                }
            };
            let wait = attempts.wait_after_failure(asked);
            let Some(wait) = wait.filter(|_| stalls < MAX_STALLS) else {
                return Err(match asked {
                    Some(asked) => {
                        error.with_note(format!("it asks us to wait {}s", asked.as_secs()))
                    }
                    None => error,
                });
            };
            tracing::debug!(%error, ?wait, "trying the registry again");
            tokio::time::sleep(wait).await;
        }
    }

    async fn exchange(
        &self,
        request: &Request<'_>,
        url: &Url,
        proof: Option<&Proof>,
    ) -> Result<Reply, Failure> {
        let mut builder = (self.client.request(request.method.clone(), url.clone()))
            .header(header::ACCEPT, request.accept)
            .timeout(self.remaining());
        builder = match proof {
            Some(Proof::Password(name, password)) => builder.basic_auth(name, Some(password)),
            Some(Proof::Token(token)) => builder.bearer_auth(token),
            None => builder,
        };
        if let Some((content_type, bytes)) = request.body {
            builder = (builder.header(header::CONTENT_TYPE, content_type))
                .header(header::CONTENT_LENGTH, bytes.len())
                .body(bytes.to_vec());
        }
        let mut response = builder.send().await.map_err(|e| self.classify(e, url))?;

        let status = response.status();
        let needed = request.limit.filter(|_| status.is_success());
        let mut body = Vec::new();
        while body.len() as u64 <= needed.unwrap_or(MAX_ERROR_BYTES) {
            match response.chunk().await {
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Err(error) if needed.is_some() => return Err(self.classify(error, url)),
                _ => break,
            }
        }
        if let Some(limit) = needed.filter(|limit| body.len() as u64 > *limit) {
            let (server, why) = (authority(url), disk::too_large(limit));
            let error = Error::untrusted(format!("refused an answer from {server}: {why}"));
            return Err(Failure::Final(error));
        }
        Ok(Reply {
            url: url.clone(),
            status,
            headers: std::mem::take(response.headers_mut()),
            body,
        })
    }

    pub(super) fn classify(&self, error: reqwest::Error, url: &Url) -> Failure {
        if error.is_timeout() {
            return self.stalled(url);
        }
        // rustls's errors arrive as text, within an I/O error.
        let cause = cause(error);
        let hint = if cause.contains("CaUsedAsEndEntity") {
            "a server's own certificate must not be marked as a CA: issue it with CA:FALSE"
        } else if cause.contains("certificate") {
            "name its authority with `caFile` in the config, or with --ca-file"
        } else if cause.contains("corrupt message") {
            "if it has no TLS, set `plainHttp: true` in the config, or pass --plain-http"
        } else {
            return Failure::Passing(unreachable(url, &cause), None);
        };
        Failure::Final(unreachable(url, &cause).with_hint(hint))
    }

    pub(super) fn stalled(&self, url: &Url) -> Failure {
        let timeout = crate::base::duration::Duration(self.timeout);
        let hint = format!("the registry's `timeout` is {timeout}, and a third of it for silence");
        Failure::Stalled(unreachable(url, "timed out").with_hint(hint))
    }

    fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}

fn unreachable(url: &Url, why: &str) -> Error {
    Error::retry(format!("{} is unreachable: {why}", authority(url)))
}

/// What went wrong, with no URL, which may hold a token.
fn cause(error: reqwest::Error) -> String {
    root_cause(&error.without_url()).to_string()
}
