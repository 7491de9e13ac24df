//! Where a Prometheus is, and how to log in to it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName};

use super::matchers::parse_matchers;
use super::{Inner, Prometheus, SERVER, Token, sensitive};
use crate::Error;
use crate::base::retry::{DEFAULT_TIMEOUT, Retry};
use crate::base::yaml::Spanned;
use crate::load::config;

/// The settings of a [`Prometheus`]. Make one with [`Prometheus::builder`], or from the config's.
#[derive(Clone)]
pub struct PrometheusBuilder {
    url: String,
    token: Option<Token>,
    ca_file: Option<PathBuf>,
    headers: Vec<(String, String)>,
    matchers: Vec<Spanned<String>>,
    timeout: Duration,
}

impl PrometheusBuilder {
    pub(super) fn new(url: String) -> Self {
        Self {
            url,
            token: None,
            ca_file: None,
            headers: Vec::new(),
            matchers: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Replaces the URL. If it has another scheme, host or port, the token and the headers that
    /// were set for the old one are dropped.
    #[must_use]
    pub fn with_url(mut self, url: impl Into<String>) -> Self {
        let url = url.into();
        let origin = |url| Url::parse(url).ok().map(|url| url.origin());
        if origin(&url) != origin(&self.url) {
            (self.token, self.headers) = (None, Vec::new());
        }
        Self { url, ..self }
    }

    /// Sends this bearer token.
    #[must_use]
    pub fn with_bearer_token(self, token: impl Into<String>) -> Self {
        let token = Some(Token::Text(token.into()));
        Self { token, ..self }
    }

    /// Sends the bearer token that this file holds at the time of each query.
    #[must_use]
    pub fn with_bearer_token_file(self, path: impl Into<PathBuf>) -> Self {
        let token = Some(Token::File(path.into()));
        Self { token, ..self }
    }

    /// Trusts the PEM certificates in this file, beside the system's.
    #[must_use]
    pub fn with_ca_file(self, path: impl Into<PathBuf>) -> Self {
        let ca_file = Some(path.into());
        Self { ca_file, ..self }
    }

    /// Sends a header, such as `X-Scope-OrgID`. Its value is treated as a secret.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a matcher, such as `cluster="prod"`, to every selector of every query.
    #[must_use]
    pub fn with_matcher(mut self, matcher: impl Into<String>) -> Self {
        self.matchers.push(matcher.into().into());
        self
    }

    /// Sets the time for one query with its retries. The default is 30 seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Checks the settings. No request is made yet.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) if the URL, a header, a matcher, the token or the certificates
    /// are malformed, or a file cannot be read.
    pub fn build(self) -> Result<Prometheus, Error> {
        let mut endpoint = endpoint(&self.url).ok_or_else(|| {
            Error::invalid("Prometheus's URL is not an http or https URL")
                .with_hint("write it as `http://prometheus.monitoring:9090`")
        })?;
        let login = take_login(&mut endpoint).map(|login| (AUTHORIZATION.to_string(), login));
        let mut headers = HeaderMap::new();
        for (name, value) in login.iter().chain(&self.headers) {
            let header = HeaderName::try_from(name).ok();
            let (name, value) = header.zip(sensitive(value.as_bytes())).ok_or_else(|| {
                Error::invalid("one of Prometheus's headers has a malformed name or value")
            })?;
            headers.insert(name, value);
        }
        self.token.as_ref().map(Token::header).transpose()?;
        let mut matchers = Vec::new();
        for text in &self.matchers {
            matchers.extend(parse_matchers(text).ok_or_else(|| {
                text.error(format!("`{text}` is not a PromQL matcher"))
                    .with_hint(r#"write it as `cluster="prod"` or `env=~"prod|stage"`"#)
            })?);
        }

        Ok(Prometheus(Arc::new(Inner {
            client: crate::base::https::client(self.ca_file.as_deref(), |builder| builder)?,
            endpoint,
            headers,
            token: self.token,
            matchers,
            retry: Retry::new(SERVER, self.timeout),
        })))
    }
}

impl From<&config::Prometheus> for PrometheusBuilder {
    fn from(config: &config::Prometheus) -> Self {
        let headers = config.headers.iter();
        Self {
            url: config.url.expose().to_owned(),
            token: config.bearer_token_file.clone().map(Token::File),
            ca_file: config.ca_file.clone(),
            headers: headers
                .map(|(name, value)| (name.clone(), value.expose().to_owned()))
                .collect(),
            matchers: config.matchers.0.clone(),
            timeout: config.timeout.map_or(DEFAULT_TIMEOUT, |timeout| *timeout),
        }
    }
}

impl fmt::Debug for PrometheusBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrometheusBuilder").finish_non_exhaustive()
    }
}

fn endpoint(base: &str) -> Option<Url> {
    let mut url = Url::parse(base).ok()?;
    (url.path_segments_mut().ok()?)
        .pop_if_empty()
        .extend(["api", "v1", "query"]);
    matches!(url.scheme(), "http" | "https").then_some(url)
}

/// Moves a URL's user and password into a header's value, where they are kept as other secrets are.
fn take_login(url: &mut Url) -> Option<String> {
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_username("").and(url.set_password(None)).ok()?;
    let login: Vec<_> = percent_decode_str(&login).collect();
    (login != b":").then(|| format!("Basic {}", BASE64_STANDARD.encode(login)))
}
