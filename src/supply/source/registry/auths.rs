//! The `auths` of a pull secret or of Docker's config, read as the kubelet reads them.

use std::cmp::Reverse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use docker_credential::DockerCredential::{self, IdentityToken, UsernamePassword};
use regex::Regex;
use serde_json::{Map, Value};

use crate::supply::source::reference::canonical_host;

/// The entries for a repository, with their keys, from the most specific to the least.
pub(super) fn matching<'a>(
    auths: &'a Map<String, Value>,
    host: &str,
    repository: &str,
) -> Vec<(&'a str, &'a Value)> {
    let entries = auths.iter().map(|(key, entry)| (Key::parse(key), entry));
    let mut entries = Vec::from_iter(entries.filter(|(key, _)| key.is_for_host(host)));
    let is_for_path = |key: &Key<'_>| repository.starts_with(key.path);
    if entries.iter().any(|(key, _)| is_for_path(key)) {
        entries.retain(|(key, _)| is_for_path(key));
    } else {
        // Docker takes a URL to stand for its whole host, whatever the path.
        entries.retain(|(key, _)| key.is_url && key.host == host);
    }
    // Backwards, a path precedes its prefixes, and a name precedes a `*`.
    entries.sort_by_key(|(key, _)| Reverse((key.host.clone(), key.path, key.text)));
    Vec::from_iter(entries.into_iter().map(|(key, entry)| (key.text, entry)))
}

struct Key<'a> {
    text: &'a str,
    is_url: bool,
    host: String,
    path: &'a str,
}

impl<'a> Key<'a> {
    fn parse(text: &'a str) -> Self {
        let schemeless = (text.strip_prefix("https://")).or_else(|| text.strip_prefix("http://"));
        let rest = schemeless.unwrap_or(text);
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let unversioned = path
            .strip_prefix("v1/")
            .or_else(|| path.strip_prefix("v2/"));
        Self {
            text,
            is_url: schemeless.is_some(),
            host: canonical_host(host),
            path: unversioned.unwrap_or(path),
        }
    }

    /// A `*` stands for text within one label, so it matches neither a deeper name nor a port.
    fn is_for_host(&self, host: &str) -> bool {
        if !self.host.contains('*') {
            return self.host == host;
        }
        let pattern = regex::escape(&self.host).replace(r"\*", "[^.:]*");
        Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(host))
    }
}

/// An entry's login. `None` if it is empty, as Docker leaves it when a helper keeps the login.
///
/// The error quotes nothing of the entry.
pub(super) fn credential(entry: &Value) -> Option<Result<DockerCredential, &'static str>> {
    // Go matches the names of fields in any case, and reads an empty one as absent.
    let field = |name: &str| {
        let mut fields = entry.as_object()?.iter();
        let (_, value) = fields.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        value
            .as_str()
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
    };
    if let Some(token) = field("identitytoken") {
        return Some(Ok(IdentityToken(token)));
    }
    if let Some(auth) = field("auth") {
        return Some(decode(&auth).ok_or("its `auth` is not NAME:PASSWORD in base64"));
    }
    match (field("username"), field("password")) {
        (None, None) => None,
        (name, password) => Some(Ok(UsernamePassword(
            name.unwrap_or_default(),
            password.unwrap_or_default(),
        ))),
    }
}

fn decode(auth: &str) -> Option<DockerCredential> {
    // The `base64` program wraps a long token.
    let bytes = STANDARD_NO_PAD.decode(auth.replace(['\r', '\n', '='], ""));
    let text = String::from_utf8(bytes.ok()?).ok()?;
    let (name, password) = text.split_once(':')?;
    Some(UsernamePassword(name.to_owned(), password.to_owned()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::supply::source::Reference;

    fn chosen(keys: &[&str], image: &str) -> Vec<String> {
        let auths = Map::from_iter(keys.iter().map(|key| (key.to_string(), Value::Null)));
        let image: Reference = image.parse().unwrap();
        let entries = matching(&auths, &image.host, &image.repository);
        Vec::from_iter(entries.iter().map(|(key, _)| key.to_string()))
    }

    #[test]
    fn a_key_matches_what_it_does_for_the_kubelet() {
        for (key, image, expected) in [
            ("a.example/", "a.example/team/x", true),
            ("a.example/team", "a.example/team/x", true),
            ("https://a.example/v2/team", "a.example/team/x", true),
            ("a.example/other", "a.example/team/x", false),
            ("a.example", "a.example:5000/x", false),
            ("a.example", "a.example.b.example/x", false),
            ("*.a.example", "eu.a.example/x", true),
            ("eu-*.*.example:5000", "eu-1.a.example:5000/x", true),
            ("*.a.example", "a.example/x", false),
            ("*.a.example", "one.eu.a.example/x", false),
            ("a.*", "a.example:5000/x", false),
            ("docker.io", "acme/x", true),
            ("docker.io/acme", "acme/x", true),
            ("index.docker.io", "x", true),
            ("https://index.docker.io/v1/", "docker.io/acme/x", true),
            ("docker.io", "a.example/x", false),
        ] {
            assert_eq!(chosen(&[key], image).len() == 1, expected, "{key} {image}");
        }
    }

    #[test]
    fn the_most_specific_key_comes_first() {
        let fitting = [
            "a.example/team/x",
            "https://a.example/team",
            "a.example",
            "*.example",
        ];
        let other = "https://a.example/zoo";
        let keys = [&fitting[..], &[other]].concat();
        assert_eq!(chosen(&keys, "a.example/team/x"), fitting);
        assert_eq!(chosen(&[other], "a.example/team/x"), [other]);
    }

    #[test]
    fn an_entry_gives_the_login_that_it_does_to_the_kubelet() {
        for entry in [
            json!({"auth": "", "username": "a", "password": "b:c", "identitytoken": ""}),
            json!({"Username": "a", "Password": "b:c"}),
            json!({"auth": "YTpiOmM=", "username": "old", "password": "old"}),
            json!({"auth": "YTpi\nOmM"}),
        ] {
            let expected = UsernamePassword("a".into(), "b:c".into());
            assert_eq!(credential(&entry), Some(Ok(expected)), "{entry}");
        }
        assert_eq!(credential(&json!({"auth": ""})), None);
        assert!(credential(&json!({"auth": "YQ=="})).unwrap().is_err());
    }
}
