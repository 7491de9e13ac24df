//! Answers `promql` queries from Prometheus, or from Thanos, Mimir or VictoriaMetrics.

mod builder;
pub(crate) mod matchers;
mod reply;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use promql_parser::label::Matcher;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, Url};
use tokio::task::spawn_blocking;

pub use builder::PrometheusBuilder;

use crate::Error;
use crate::base::disk;
use crate::base::https::sensitive;
use crate::base::retry::{Attempt, Retry};
use crate::engine::query::{Answer, MetricsRequest, Reader, Sample};

const SERVER: &str = "Prometheus";

const MAX_BYTES: usize = 64 << 20;
const MAX_TOKEN_BYTES: u64 = 64 << 10;

/// A longer query is posted, as it may not fit a URL. Some proxies let only GET through.
const MAX_GET_BYTES: usize = 1024;

/// A [`Reader`] of metrics. Cloning is cheap.
///
/// ```
/// # use celpack::cluster::prometheus::Prometheus;
/// let mimir = Prometheus::builder("https://mimir.example/prometheus")
///     .with_header("X-Scope-OrgID", "shop")
///     .build()?;
/// # Ok::<(), celpack::Error>(())
/// ```
#[derive(Clone)]
pub struct Prometheus(Arc<Inner>);

struct Inner {
    client: Client,
    endpoint: Url,
    headers: HeaderMap,
    token: Option<Token>,
    matchers: Vec<Matcher>,
    retry: Retry,
}

#[derive(Clone)]
enum Token {
    Text(String),
    /// Read for each query, since the kubelet rotates a service account's token.
    File(PathBuf),
}

impl Token {
    fn header(&self) -> Result<HeaderValue, Error> {
        let bytes = match self {
            Self::Text(text) => text.clone().into_bytes(),
            Self::File(path) => disk::read_text(path, MAX_TOKEN_BYTES)?.into_bytes(),
        };
        let token = Some(bytes.trim_ascii()).filter(|token| !token.is_empty());
        token
            .and_then(|token| sensitive([b"Bearer ", token].concat()))
            .ok_or_else(|| Error::invalid("Prometheus's bearer token is empty, or not one line"))
    }
}

impl Prometheus {
    /// Starts from the server's base URL, which may have a path, and a user and a password.
    pub fn builder(url: impl Into<String>) -> PrometheusBuilder {
        PrometheusBuilder::new(url.into())
    }

    async fn query(&self, request: &MetricsRequest) -> Result<Vec<Sample>, Error> {
        let mut headers = self.0.headers.clone();
        if let Some(token) = &self.0.token {
            headers.insert(AUTHORIZATION, token.header()?);
        }
        let request = self.confine(request).await?;
        self.0.retry.run(|| self.attempt(&request, &headers)).await
    }

    /// With no matcher to add, the query is not parsed, and so may be in the server's own dialect.
    async fn confine(&self, request: &MetricsRequest) -> Result<MetricsRequest, Error> {
        let mut request = request.clone();
        let mut added = matchers::excluding(request.excluded_namespaces())?;
        added.extend_from_slice(&self.0.matchers);
        if !added.is_empty() {
            // Compiling a query's regexes may take long enough to hold up other tasks.
            let query = request.query.text;
            let confined = spawn_blocking(move || matchers::confine(&query, &added)).await;
            let failed = |_| Error::invalid("cannot add matchers to a query");
            request.query.text = confined.map_err(failed)??;
        }
        Ok(request)
    }

    async fn attempt(&self, request: &MetricsRequest, headers: &HeaderMap) -> Attempt<Vec<Sample>> {
        let broken = |error: reqwest::Error| Attempt::broken(SERVER, error.without_url());
        let mut response = match self.request(request).headers(headers.clone()).send().await {
            Ok(response) => response,
            Err(error) => return broken(error),
        };
        let body = match read(&mut response).await {
            Ok(Some(body)) => body,
            Ok(None) => {
                let message = format!("{SERVER}'s answer is larger than {} MiB", MAX_BYTES >> 20);
                return Attempt::Settled(Err(Error::invalid(message)));
            }
            Err(error) => return broken(error),
        };
        let retry_after = response.headers().get(RETRY_AFTER);
        let retry_after = retry_after.and_then(|value| value.to_str().ok());
        reply::interpret(response.status(), retry_after, &body, headers)
    }

    fn request(&self, request: &MetricsRequest) -> RequestBuilder {
        let time = request.time().duration_since(UNIX_EPOCH);
        let time = time.unwrap_or_default();
        let time = format!("{}.{:03}", time.as_secs(), time.subsec_millis());
        let form = [("query", request.query()), ("time", &time)];
        let (client, endpoint) = (&self.0.client, self.0.endpoint.clone());
        if request.query().len() <= MAX_GET_BYTES {
            client.get(endpoint).query(&form)
        } else {
            client.post(endpoint).form(&form)
        }
    }
}

/// The whole body, unless it is too large.
async fn read(response: &mut Response) -> Result<Option<Vec<u8>>, reqwest::Error> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_BYTES {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

impl Reader for Prometheus {
    async fn metrics(&self, request: &MetricsRequest) -> Answer<Vec<Sample>> {
        self.query(request).await.into()
    }
}

impl fmt::Debug for Prometheus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prometheus")
            .field("host", &self.0.endpoint.host_str())
            .finish_non_exhaustive()
    }
}
