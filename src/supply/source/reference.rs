//! The name of an image in a registry.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::supply::files::Digest;

/// What a reference with no host means, to every container tool.
pub(crate) const DOCKER_HUB: &str = "docker.io";
const MAX_REPOSITORY_BYTES: usize = 255;
const MAX_TAG_BYTES: usize = 128;

/// `HOST/REPOSITORY[:TAG][@DIGEST]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub(crate) host: String,
    pub(crate) repository: String,
    pub(crate) tag: Option<String>,
    pub(crate) digest: Option<Digest>,
}

impl Reference {
    /// The registry's host, with its port if it has one.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The digest, without which nothing is pulled.
    #[cfg(any(feature = "oci", feature = "kube"))]
    pub(crate) fn pin(&self) -> Result<Digest, Error> {
        self.digest.ok_or_else(|| {
            Error::untrusted("it is not pinned by digest, and a tag can be moved")
                .with_hint("add `@sha256:…`, as `celpack push` or `crane digest` prints it")
        })
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // The text is never quoted, since a mistaken URL may hold a password.
        let wrong = |part: &str| {
            Error::invalid(format!("the image reference has {part}"))
                .with_hint("write HOST/REPOSITORY@sha256:…, with no scheme and no login")
        };
        let (name, digest) = match text.split_once('@') {
            Some((name, digest)) => (name, Some(digest.parse())),
            None => (text, None),
        };
        let digest = digest
            .transpose()
            .map_err(|_| wrong("a malformed digest"))?;
        let (host, rest) = name
            .split_once('/')
            .filter(|(host, _)| host.contains(['.', ':']) || *host == "localhost")
            .unwrap_or((DOCKER_HUB, name));
        let (repository, tag) = match rest.split_once(':') {
            Some((repository, tag)) => (repository, Some(tag)),
            None => (rest, None),
        };

        if !is_host(host) {
            return Err(wrong("a malformed host"));
        }
        if !is_repository(repository) {
            return Err(wrong("a malformed repository, which must be lowercase"));
        }
        if !tag.is_none_or(is_tag) {
            return Err(wrong("a malformed tag"));
        }
        let host = canonical_host(host);
        let is_official = host == DOCKER_HUB && !repository.contains('/');
        Ok(Self {
            repository: format!("{}{repository}", if is_official { "library/" } else { "" }),
            host,
            tag: tag.map(str::to_owned),
            digest,
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.repository)?;
        if let Some(tag) = &self.tag {
            write!(f, ":{tag}")?;
        }
        self.digest.map_or(Ok(()), |digest| write!(f, "@{digest}"))
    }
}

pub(crate) fn canonical_host(host: &str) -> String {
    match host.to_ascii_lowercase().as_str() {
        "index.docker.io" | "registry-1.docker.io" => DOCKER_HUB.to_owned(),
        other => other.to_owned(),
    }
}

/// Whether `text` is a name or an address, with an optional port.
pub(crate) fn is_host(text: &str) -> bool {
    let name = match text.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() && !port.starts_with('+') => name,
        _ => text,
    };
    match name.strip_prefix('[').and_then(|n| n.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => name.split('.').all(|label| {
            !label.is_empty()
                && label.trim_matches('-') == label
                && label
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b == b'-')
        }),
    }
}

/// Whether a host, with no port, is this machine.
pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|it| it.is_loopback())
}

pub(crate) fn is_repository(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= MAX_REPOSITORY_BYTES
        && text.split('/').all(|part| {
            part.starts_with(is_plain)
                && part.ends_with(is_plain)
                && part.chars().all(|c| is_plain(c) || "._-".contains(c))
        })
}

fn is_tag(text: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.len() <= MAX_TAG_BYTES
        && text.starts_with(is_word)
        && text.chars().all(|c| is_word(c) || ".-".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_means_what_it_does_to_docker() {
        let pinned = format!("localhost:5000/a/b:v1.0@{}", Digest::of(""));
        for (text, full) in [
            (pinned.as_str(), pinned.as_str()),
            ("[::1]:5000/a", "[::1]:5000/a"),
            ("GHCR.io/a/b-c__d", "ghcr.io/a/b-c__d"),
            ("acme/memory:1", "docker.io/acme/memory:1"),
            ("index.docker.io/memory", "docker.io/library/memory"),
        ] {
            assert_eq!(text.parse::<Reference>().unwrap().to_string(), full);
        }
    }

    #[test]
    fn nothing_that_could_alter_a_url_is_admitted_or_quoted() {
        for text in [
            "https://me:hunter2@a.io/b",
            "me:hunter2@a.io/b",
            "https://a.io/b",
            "a.io/../b",
            "a.io/b?c",
            "a.io#/b",
            "a.io/B",
            "-a.io/b",
            "a.io/b:",
            "a.io/b:c/d",
            "a.io:99999/b",
            "a.io/b@sha256:00",
            "",
        ] {
            let error = text.parse::<Reference>().unwrap_err();
            assert!(!error.to_string().contains("hunter2"));
        }
    }
}
