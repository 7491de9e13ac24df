//! The config's `trust`, with its files read.

use std::path::Path;

use crate::Error;
use crate::base::disk;
use crate::load::config::Config;
use crate::load::config::document::{Keyless, Material, SignerEntry};
use crate::supply::trust::{Credential, PublicKey, Scope, Signer, Trust};

/// Bytes in a key or a trusted root.
const MAX_KEY_BYTES: u64 = 1 << 20;

/// For each signer, the text of its key or its trusted root, if it has one.
#[derive(Clone, Default, PartialEq)]
pub(super) struct KeyFiles(Vec<Option<Result<String, Error>>>);

impl KeyFiles {
    pub(super) fn read(config: &Config) -> Self {
        let read = |path: &Path| disk::read_text(path, MAX_KEY_BYTES);
        let text = |entry: &SignerEntry| match &entry.key {
            Some(Material::Text(pem)) => Some(Ok(pem.expose().to_owned())),
            Some(Material::Path(path)) => Some(read(path)),
            None => entry.keyless.as_ref()?.trusted_root.as_deref().map(read),
        };
        Self(
            config
                .document
                .trust
                .iter()
                .map(|entry| text(entry))
                .collect(),
        )
    }

    /// A signer that cannot be read is left out, so that deleting a key's file withdraws it.
    pub(super) fn trust(&self, config: &Config) -> (Trust, Vec<Error>) {
        let mut trust = Trust {
            signers: Vec::new(),
            revoked: config.document.revoked.iter().copied().collect(),
        };
        let mut errors = Vec::new();
        for (entry, text) in config.document.trust.iter().zip(&self.0) {
            let signer = if trust.signers.iter().any(|other| other.name == entry.name) {
                Err(Error::invalid("another signer has this name"))
            } else {
                signer(entry, text.clone())
            };
            match signer {
                Ok(signer) => trust.signers.push(signer),
                Err(error) => {
                    let error = error.context(format_args!("signer `{}`", entry.name));
                    errors.push(config.blame(entry, error));
                }
            }
        }
        (trust, errors)
    }
}

fn signer(entry: &SignerEntry, text: Option<Result<String, Error>>) -> Result<Signer, Error> {
    let credential = match (&entry.key, &entry.keyless, text.transpose()?) {
        (Some(_), None, Some(pem)) => Credential::Key(PublicKey::from_pem(&pem)?),
        (None, Some(keyless), root) => identity(keyless, root.as_deref())?,
        _ => return Err(Error::invalid("give exactly one of `key` and `keyless`")),
    };
    Ok(Signer {
        name: entry.name.clone(),
        credential,
        scope: entry.packs.clone().map(Scope::new).transpose()?,
    })
}

#[cfg(feature = "keyless")]
fn identity(keyless: &Keyless, root: Option<&str>) -> Result<Credential, Error> {
    use crate::supply::trust::keyless::{Identity, Root, Subjects};

    let subjects = match (&keyless.subject, &keyless.subject_pattern) {
        (Some(subject), None) => Subjects::Exactly(subject.clone()),
        (None, Some(pattern)) => Subjects::matching(pattern)?,
        _ => {
            return Err(Error::invalid(
                "give exactly one of `subject` and `subjectPattern`",
            ));
        }
    };
    if keyless.issuer.is_empty() {
        return Err(Error::invalid("the `issuer` is empty"));
    }
    Ok(Credential::Identity(Identity {
        issuer: keyless.issuer.clone(),
        subjects,
        root: root.map_or_else(Root::public, Root::from_json)?,
    }))
}

#[cfg(not(feature = "keyless"))]
fn identity(_: &Keyless, _: Option<&str>) -> Result<Credential, Error> {
    Err(super::source::needs_feature("keyless", "keyless"))
}
