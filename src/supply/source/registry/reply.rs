//! A registry's answer, and what of it is safe to repeat or to follow.

use std::time::{Duration, SystemTime};

use reqwest::header::{self, HeaderMap};
use reqwest::{StatusCode, Url};

use super::challenge::Challenge;
use crate::Error;

pub(super) struct Reply {
    /// Who answered.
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

    pub(super) fn is_denial(&self) -> bool {
        matches!(self.status.as_u16(), 401 | 403)
    }

    /// The error for a denial. `story` tells which login was sent, or why none was.
    pub(super) fn denial(&self, story: &str) -> Error {
        Error::invalid(format!("access is denied: {}", self.describe()))
            .with_note(story)
            .with_hint(
                "log in with `docker login`, or name a `pullSecret` in the config or --pull-secret",
            )
    }

    pub(super) fn challenge(&self) -> Option<Challenge> {
        let headers = self.headers.get_all(header::WWW_AUTHENTICATE).iter();
        let challenges = headers.filter_map(|header| Challenge::parse(header.to_str().ok()?));
        challenges.max()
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

    pub(super) fn retry_after(&self) -> Option<Duration> {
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
