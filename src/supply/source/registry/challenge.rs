//! The `WWW-Authenticate` header.

use http_auth::{ChallengeParser, ChallengeRef};

/// How a registry asks for a login.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Challenge {
    Basic,
    Bearer {
        realm: String,
        service: Option<String>,
    },
}

impl Challenge {
    /// Picks the best of the challenges in a header. A token is better than a password.
    pub(super) fn parse(header: &str) -> Option<Self> {
        let best = |text: &str| {
            let challenges = ChallengeParser::new(text).flatten();
            challenges.filter_map(|it| Self::known(&it)).max()
        };
        let is_basic = header
            .get(..5)
            .is_some_and(|it| it.eq_ignore_ascii_case("basic"));
        best(&mended(header)).or(is_basic.then_some(Self::Basic))
    }

    fn known(challenge: &ChallengeRef<'_>) -> Option<Self> {
        let parameter = |name: &str| {
            let mut parameters = challenge.params.iter();
            let (_, value) = parameters.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            Some(value.to_unescaped())
        };
        match challenge.scheme.to_ascii_lowercase().as_str() {
            "basic" => Some(Self::Basic),
            "bearer" => Some(Self::Bearer {
                realm: parameter("realm")?,
                service: parameter("service"),
            }),
            _ => None,
        }
    }
}

/// RFC 7235 wants commas between parameters and quotes around a URL, but not every registry does.
fn mended(header: &str) -> String {
    let header = header.replace("\" ", "\", ").replace("\";", "\",");
    let items = header.split(',').map(|item| match item.split_once('=') {
        Some((name, value)) if !item.contains('"') => format!("{name}=\"{}\"", value.trim()),
        _ => item.to_owned(),
    });
    Vec::from_iter(items).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bearer_challenge_is_found_however_it_is_written() {
        for header in [
            r#"Bearer realm="https://a/t",service="s",scope="repository:r:pull,push""#,
            r#"bearer scope="a, realm=\"x\"", Service=s, realm=https://a/t"#,
            r#"Basic realm="x", Bearer realm="https://a/t", service="s", Other realm="y""#,
            r#"Bearer realm="https://a/t" service="s""#,
            r#"Bearer realm="https://a/t";service="s""#,
            r#"Bearer realm=https://a/t, scope=a/b, error=, service=s"#,
        ] {
            let (realm, service) = ("https://a/t".to_owned(), Some("s".to_owned()));
            assert_eq!(
                Challenge::parse(header),
                Some(Challenge::Bearer { realm, service })
            );
        }
        assert_eq!(
            Challenge::parse(r#"Basic realm="x""#),
            Some(Challenge::Basic)
        );
        for header in [
            "Basic realm=Registry Realm",
            "Basic realm=",
            r#"Basic realm="x" charset="UTF-8""#,
        ] {
            assert_eq!(Challenge::parse(header), Some(Challenge::Basic));
        }
        assert_eq!(Challenge::parse("Bearer"), None);
    }
}
