//! HTTP with a deadline, bounded bodies, retries, and redirects that carry no login.

use std::time::{Duration, SystemTime};

use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Client, ClientBuilder, Method, Proxy, StatusCode, Url};
use tokio::time::Instant;

use super::Endpoint;
use crate::Error;
use crate::base::disk;
use crate::base::error::root_cause;
use crate::base::https;
use crate::base::retry::{Attempts, DEFAULT_TIMEOUT};

/// Silence for a third of the timeout is a stall. Giving up at the second leaves time to fetch a
/// signature from elsewhere in the registry.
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
}

pub(super) struct Reply {
    /// Who answered, after any redirects.
    pub(super) url: Url,
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

impl Reply {
    pub(super) fn success(self) -> Result<Self, Error> {
        if self.status.is_success() {
            Ok(self)
        } else {
            Err(Error::invalid(self.describe()))
        }
    }

    /// Of the body, only an OCI error code is repeated: free text could echo a login.
    pub(super) fn describe(&self) -> String {
        let body: serde_json::Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let code = body
            .pointer("/errors/0/code")
            .and_then(|code| code.as_str());
        let is_code = |code: &&str| code.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
        let code = code.filter(is_code).map(|code| format!(" ({code:.32})"));
        let (server, status) = (authority(&self.url), self.status);
        format!("{server} answered {status}{}", code.unwrap_or_default())
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn location(&self) -> Result<Url, Error> {
        self.resolve(self.header("location"))
    }

    pub(super) fn next_page(&self) -> Result<Option<Url>, Error> {
        let headers = self.headers.get_all(header::LINK).iter();
        let links = headers.flat_map(|header| header.to_str().unwrap_or_default().split('<'));
        let mut links = links.filter_map(|link| link.split_once('>'));
        let next = links.find(|(_, rest)| rest.replace(['"', ' '], "").contains("rel=next"));
        match next.map(|(url, _)| self.resolve(Some(url))).transpose()? {
            Some(url) if url.origin() != self.url.origin() => Err(Error::untrusted(format!(
                "its next page is on another host, {}",
                authority(&url)
            ))),
            next => Ok(next),
        }
    }

    /// A URL that the answer points to, unless following it would give up TLS.
    pub(super) fn resolve(&self, target: Option<&str>) -> Result<Url, Error> {
        let server = authority(&self.url);
        let url = target.and_then(|target| self.url.join(target).ok());
        let url = url.ok_or_else(|| Error::retry(format!("{server} pointed to no valid URL")))?;
        if url.scheme() == "https" || url.scheme() == self.url.scheme() {
            Ok(url)
        } else {
            Err(Error::untrusted(format!(
                "{server} pointed to {}, without TLS",
                authority(&url)
            )))
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        let text = self.header("retry-after")?;
        text.parse().map(Duration::from_secs).ok().or_else(|| {
            let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text);
            let time = SystemTime::try_from(time.ok()?).ok()?;
            time.duration_since(SystemTime::now()).ok()
        })
    }
}

/// The host and port, which are all of a URL that is safe to show: a query may hold a signature.
pub(super) fn authority(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port()
        .map_or(host.to_owned(), |port| format!("{host}:{port}"))
}

pub(super) struct Transport {
    client: Client,
    timeout: Duration,
    pub(super) deadline: Instant,
}

/// Why one attempt failed.
enum Failure {
    Final(Error),
    Stalled(Error),
    /// With the wait that the server asked for.
    Passing(Error, Option<Duration>),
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
            proxy.iter().cloned().fold(builder, ClientBuilder::proxy)
        };
        let client = https::client(endpoint.ca_file.as_deref(), configure)?;
        Ok(Self {
            client,
            timeout,
            deadline: Instant::now() + timeout,
        })
    }

    /// Sends a request until it gets an answer that another attempt would not change.
    ///
    /// `login` goes to the request's own origin, and to no other that it is redirected to.
    pub(super) async fn send(
        &self,
        request: &Request<'_>,
        login: Option<&HeaderValue>,
    ) -> Result<Reply, Error> {
        let (mut attempts, mut stalls) = (Attempts::until(self.deadline), 0);
        loop {
            let (error, asked) = match self.attempt(request, login).await {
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

    async fn attempt(
        &self,
        request: &Request<'_>,
        login: Option<&HeaderValue>,
    ) -> Result<Reply, Failure> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let is_home = url.origin() == request.url.origin();
            // A body may be a login too.
            if request.body.is_some() && !is_home {
                let message = format!("refused to redirect an upload to {}", authority(&url));
                return Err(Failure::Final(Error::untrusted(message)));
            }
            let reply = self
                .exchange(request, url, login.filter(|_| is_home))
                .await?;
            match reply.status.as_u16() {
                301..=303 | 307 | 308 => url = reply.location().map_err(Failure::Final)?,
                408 | 429 | 500 | 502.. => {
                    let error = Error::retry(reply.describe());
                    return Err(Failure::Passing(error, reply.retry_after()));
                }
                _ => return Ok(reply),
            }
        }
        Err(Failure::Final(Error::retry(format!(
            "{} redirected more than {MAX_REDIRECTS} times",
            authority(&request.url)
        ))))
    }

    async fn exchange(
        &self,
        request: &Request<'_>,
        url: Url,
        login: Option<&HeaderValue>,
    ) -> Result<Reply, Failure> {
        let mut builder = (self.client.request(request.method.clone(), url.clone()))
            .header(header::ACCEPT, request.accept)
            .timeout(self.remaining());
        if let Some(login) = login {
            builder = builder.header(header::AUTHORIZATION, login);
        }
        if let Some((content_type, bytes)) = request.body {
            builder = (builder.header(header::CONTENT_TYPE, content_type))
                .header(header::CONTENT_LENGTH, bytes.len())
                .body(bytes.to_vec());
        }
        let mut response = builder.send().await.map_err(|e| self.classify(e, &url))?;

        let status = response.status();
        let needed = request.limit.filter(|_| status.is_success());
        let mut body = Vec::new();
        while body.len() as u64 <= needed.unwrap_or(MAX_ERROR_BYTES) {
            match response.chunk().await {
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Err(error) if needed.is_some() => return Err(self.classify(error, &url)),
                _ => break,
            }
        }
        if let Some(limit) = needed.filter(|limit| body.len() as u64 > *limit) {
            let (server, why) = (authority(&url), disk::too_large(limit));
            let error = Error::untrusted(format!("refused an answer from {server}: {why}"));
            return Err(Failure::Final(error));
        }
        Ok(Reply {
            url,
            status,
            headers: std::mem::take(response.headers_mut()),
            body,
        })
    }

    fn classify(&self, error: reqwest::Error, url: &Url) -> Failure {
        let unreachable =
            |why: &str| Error::retry(format!("{} is unreachable: {why}", authority(url)));
        if error.is_timeout() {
            let timeout = crate::base::duration::Duration(self.timeout);
            let hint =
                format!("the registry's `timeout` is {timeout}, and a third of it for silence");
            return Failure::Stalled(unreachable("timed out").with_hint(hint));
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
            return Failure::Passing(unreachable(&cause), None);
        };
        Failure::Final(unreachable(&cause).with_hint(hint))
    }

    fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}

/// What went wrong, with no URL, which may hold a token.
fn cause(error: reqwest::Error) -> String {
    root_cause(&error.without_url()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(header: &'static str, value: &'static str) -> Reply {
        Reply {
            url: "https://a.example/v2/".parse().unwrap(),
            status: StatusCode::OK,
            headers: HeaderMap::from_iter([(header.parse().unwrap(), value.parse().unwrap())]),
            body: Vec::new(),
        }
    }

    #[test]
    fn no_answer_leads_away_from_tls() {
        assert!(reply("location", "https://b.example/c").location().is_ok());
        for target in ["http://a.example/c?secret", "file:///secret"] {
            let error = reply("location", target)
                .location()
                .unwrap_err()
                .to_string();
            assert!(error.contains("without TLS") && !error.contains("secret"));
        }
    }

    #[test]
    fn pages_stay_on_one_host() {
        let next = reply("link", "</v2/b>; rel=next").next_page().unwrap();
        assert_eq!(next.unwrap().as_str(), "https://a.example/v2/b");
        assert!(
            reply("link", "<//b.example/>; rel=next")
                .next_page()
                .is_err()
        );
    }
}
