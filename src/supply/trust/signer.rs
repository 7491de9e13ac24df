//! Who the admin trusts, and for what.

use std::collections::BTreeSet;
use std::fmt;

use regex::Regex;

use super::PublicKey;
#[cfg(feature = "keyless")]
use super::keyless::Identity;
use crate::Error;
use crate::supply::files::Digest;

/// The admin's signers and revoked digests.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trust {
    pub(crate) signers: Vec<Signer>,
    pub(crate) revoked: BTreeSet<Digest>,
}

impl Trust {
    pub(crate) fn check_not_revoked(&self, digest: Digest) -> Result<(), Error> {
        if self.revoked.contains(&digest) {
            Err(Error::untrusted(format!("{digest} is revoked")))
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Signer {
    pub(crate) name: String,
    pub(crate) credential: Credential,
    /// Without one, the signer may vouch for any pack.
    pub(crate) scope: Option<Scope>,
}

impl Signer {
    pub(super) fn may_vouch_for(&self, pack: &str) -> bool {
        let scope = self.scope.as_ref();
        scope.is_none_or(|scope| scope.matcher.is_match(pack))
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.credential {
            Credential::Key(key) => write!(f, "key `{}` ({})", self.name, key.fingerprint()),
            #[cfg(feature = "keyless")]
            Credential::Identity(identity) => write!(f, "identity `{}` ({identity})", self.name),
        }
    }
}

/// What a signer is known by.
#[derive(Clone, Debug)]
pub(crate) enum Credential {
    Key(PublicKey),
    #[cfg(feature = "keyless")]
    Identity(Identity),
}

/// The names of the packs that a signer may vouch for.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    patterns: Vec<String>,
    matcher: Regex,
}

impl Scope {
    /// In each pattern, `*` stands for any run of characters.
    pub(crate) fn new(patterns: Vec<String>) -> Result<Self, Error> {
        let translate = |pattern: &String| regex::escape(pattern).replace(r"\*", ".*");
        let choices = Vec::from_iter(patterns.iter().map(translate)).join("|");
        let matcher = Regex::new(&format!("^(?:{choices})$"))
            .map_err(|error| Error::invalid(error.to_string()))?;
        Ok(Self { patterns, matcher })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", self.patterns.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_matches_whole_names() {
        let scope = Scope::new(vec!["acme-*".into(), "memory".into()]).unwrap();
        let admitted = ["acme-db", "memory", "acme", "my-acme-db", "memory-2"]
            .map(|name| scope.matcher.is_match(name));
        assert_eq!(admitted, [true, true, false, false, false]);
        assert!(!Scope::new(Vec::new()).unwrap().matcher.is_match("memory"));
    }
}
