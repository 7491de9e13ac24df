//! The `WWW-Authenticate` header.

use std::sync::LazyLock;

use regex::Regex;

/// How a registry asks for a login.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Challenge {
    Basic,
    Bearer {
        realm: String,
        service: Option<String>,
    },
}

impl Challenge {
    /// Picks the best of the challenges in a header, or in several joined by commas.
    pub(super) fn parse(header: &str) -> Option<Self> {
        /// A scheme, or a parameter with a quoted or a bare value.
        static ITEM: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
            Regex::new(r#"([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?"#)
        });

        let (mut scheme, mut basic) = (String::new(), None);
        let (mut realm, mut service) = (None, None);
        for item in ITEM.as_ref().ok()?.captures_iter(header) {
            let name = item.get(1)?.as_str().to_ascii_lowercase();
            let value = item.get(2).or(item.get(3));
            match (value.map(|value| value.as_str().replace('\\', "")), &*name) {
                (None, "basic") => (scheme, basic) = (name, Some(Self::Basic)),
                (None, _) => scheme = name,
                (value, "realm") if scheme == "bearer" => realm = value,
                (value, "service") if scheme == "bearer" => service = value,
                _ => {}
            }
        }
        realm.map(|realm| Self::Bearer { realm, service }).or(basic)
    }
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
        assert_eq!(Challenge::parse("Bearer"), None);
    }
}
