//! URLs, as Go's `net/url` splits them. Errors have Go's wording, which `format.uri()` exposes.

use std::borrow::Cow;
use std::fmt;
use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::quote::Quoted;

/// What Go escapes when it encodes a path.
const PATH: &AsciiSet = &without(NON_ALPHANUMERIC, b"-_.~$&+,/:;=@");
const USER: &AsciiSet = &PATH.add(b'/').add(b'@');

/// The parts of a URL, still escaped.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Url<'a> {
    pub(crate) scheme: &'a str,
    /// What follows the scheme of `mailto:a@b`.
    opaque: &'a str,
    user: Option<&'a str>,
    host: Option<&'a str>,
    pub(crate) path: &'a str,
    query: Option<&'a str>,
    fragment: &'a str,
}

impl<'a> Url<'a> {
    /// Go's `ParseRequestURI`: an absolute URL or path, in which `#` is not special.
    pub(crate) fn check(text: &str) -> Result<(), String> {
        Url::split(text, false).map(drop)
    }

    /// Go's `url.Parse`, for text that passes [`Self::check`].
    pub(crate) fn parse(text: &'a str) -> Result<Self, String> {
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        check_escapes(fragment)?;
        let url = Self::split(text, true)?;
        Ok(Self { fragment, ..url })
    }

    /// The host name with its port and brackets.
    pub(crate) fn host(&self) -> Cow<'a, str> {
        unescape(self.host.unwrap_or_default())
    }

    pub(crate) fn hostname_and_port(&self) -> (Cow<'a, str>, &'a str) {
        let host = self.host.unwrap_or_default();
        let split = host.rsplit_once(':').filter(|(_, port)| is_port(port));
        let (name, port) = split.unwrap_or((host, ""));
        let bare = name.strip_prefix('[').and_then(|n| n.strip_suffix(']'));
        (unescape(bare.unwrap_or(name)), port)
    }

    /// The pairs of the query, in order. Like Go, this passes over malformed ones.
    pub(crate) fn query(&self) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> + use<'a> {
        let pairs = self.query.unwrap_or_default().split('&');
        let valid = pairs.filter(|pair| !pair.contains(';') && bad_escape(pair).is_none());
        valid.flat_map(|pair| form_urlencoded::parse(pair.as_bytes()))
    }

    /// `relative` lets `//host/path` name a host.
    fn split(text: &'a str, relative: bool) -> Result<Self, String> {
        if text.contains(|c: char| c.is_ascii_control()) {
            return Err("net/url: invalid control character in URL".into());
        }
        let mut url = Self::default();
        let rest = match text {
            "" => return Err("empty url".into()),
            "*" => return Ok(Self { path: text, ..url }),
            _ => match text.split_once(':') {
                Some(("", _)) => return Err("missing protocol scheme".into()),
                Some((scheme, rest)) if is_scheme(scheme) => {
                    url.scheme = scheme;
                    rest
                }
                _ => text,
            },
        };
        (url.path, url.query) = match rest.split_once('?') {
            Some((path, query)) => (path, Some(query)),
            None => (rest, None),
        };
        if !url.path.starts_with('/') {
            if url.scheme.is_empty() {
                return Err("invalid URI for request".into());
            }
            url.opaque = std::mem::take(&mut url.path);
        } else if let Some(rest) = url.path.strip_prefix("//")
            && (!url.scheme.is_empty() || relative && !rest.starts_with('/'))
        {
            let authority;
            (authority, url.path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let split = authority.rsplit_once('@');
            url.host = Some(checked_host(split.map_or(authority, |(_, host)| host))?);
            url.user = split.map(|(user, _)| checked_user(user)).transpose()?;
        }
        check_escapes(url.path)?;
        Ok(url)
    }
}

/// A normal form, which is the same for URLs that are equal.
impl fmt::Display for Url<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.scheme.is_empty() {
            write!(f, "{}:{}", self.scheme.to_ascii_lowercase(), self.opaque)?;
        }
        match (self.user, self.host) {
            (Some(user), Some(host)) => write!(f, "//{}@{host}", escape(user, USER))?,
            (_, Some(host)) => write!(f, "//{host}")?,
            (_, None) => {}
        }
        f.write_str(&reescape(self.path))?;
        if let Some(query) = self.query {
            write!(f, "?{query}")?;
        }
        match self.fragment {
            "" => Ok(()),
            fragment => write!(f, "#{}", reescape(fragment)),
        }
    }
}

fn checked_host(host: &str) -> Result<&str, String> {
    let check_port = |suffix: &str| match suffix.strip_prefix(':') {
        Some(port) if is_port(port) => Ok(()),
        None if suffix.is_empty() => Ok(()),
        _ => Err(format!("invalid port {} after host", Quoted(suffix))),
    };
    let from = |at: Option<usize>| at.and_then(|at| host.get(at..));
    let Some(bracketed) = from(host.rfind('[')) else {
        check_port(from(host.rfind(':')).unwrap_or_default())?;
        return check_host_text(host, false).map(|()| host);
    };
    let (inside, suffix) = bracketed.rsplit_once(']').ok_or("missing ']' in host")?;
    check_port(suffix)?;
    let inside = inside.trim_start_matches('[');
    let (address, zone) = inside.split_once("%25").unwrap_or((inside, "none"));
    check_host_text(address, false)?;
    check_host_text(zone, true)?;
    match address.parse::<Ipv6Addr>() {
        Ok(_) if !zone.is_empty() => Ok(bracketed),
        _ => Err("invalid IP-literal".into()),
    }
}

/// A host name may escape only what is not ASCII; an IPv6 zone only what is.
fn check_host_text(text: &str, is_zone: bool) -> Result<(), String> {
    let plain = |byte: u8| is_alphanumeric_or(byte, b"-_.~!$&'()*+,;=:[]<>\"");
    for (at, byte) in text.bytes().enumerate() {
        if byte == b'%' {
            let allowed = escaped_byte(text, at).is_some_and(|byte| {
                if is_zone {
                    plain(byte) || matches!(byte, b' ' | b'%')
                } else {
                    !byte.is_ascii() || byte == b'%'
                }
            });
            if !allowed {
                return Err(escape_error(text, at));
            }
        } else if byte.is_ascii() && !plain(byte) {
            let character = char::from(byte).to_string();
            let character = Quoted(&character);
            return Err(format!("invalid character {character} in host name"));
        }
    }
    Ok(())
}

fn checked_user(user: &str) -> Result<&str, String> {
    if user
        .bytes()
        .all(|b| is_alphanumeric_or(b, b"-._:~!$&'()*+,;=%@"))
    {
        check_escapes(user).map(|()| user)
    } else {
        Err("net/url: invalid userinfo".into())
    }
}

fn check_escapes(text: &str) -> Result<(), String> {
    bad_escape(text).map_or(Ok(()), |at| Err(escape_error(text, at)))
}

fn bad_escape(text: &str) -> Option<usize> {
    memchr::memchr_iter(b'%', text.as_bytes()).find(|&at| escaped_byte(text, at).is_none())
}

fn escaped_byte(text: &str, at: usize) -> Option<u8> {
    let mut byte = [0];
    hex::decode_to_slice(text.get(at + 1..at + 3)?, &mut byte).ok()?;
    Some(byte[0])
}

fn escape_error(text: &str, at: usize) -> String {
    let escape: String = text.get(at..).unwrap_or_default().chars().take(3).collect();
    format!("invalid URL escape {}", Quoted(&escape))
}

fn unescape(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

/// Keeps the author's escaping if it is complete, and otherwise starts afresh.
fn reescape(text: &str) -> Cow<'_, str> {
    if text
        .bytes()
        .all(|b| is_alphanumeric_or(b, b"-_.~$&+,/:;=@!'()*[]%"))
    {
        return text.into();
    }
    escape(text, PATH).into()
}

fn escape(text: &str, set: &'static AsciiSet) -> String {
    percent_encode(&Cow::from(percent_decode_str(text)), set).to_string()
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| is_alphanumeric_or(byte, b"+-."))
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_alphanumeric_or(byte: u8, others: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || others.contains(&byte)
}

const fn without(set: &AsciiSet, bytes: &[u8]) -> AsciiSet {
    match bytes {
        [first, rest @ ..] => without(&set.remove(*first), rest),
        [] => set.union(AsciiSet::EMPTY),
    }
}
