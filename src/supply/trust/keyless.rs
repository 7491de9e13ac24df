//! Sigstore identities, verified offline.

use std::fmt;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use sigstore_verify::trust_root::{SIGSTORE_PRODUCTION_TRUSTED_ROOT, TrustedRoot};
use sigstore_verify::types::{Artifact, Bundle, Sha256Hash, SignatureContent};
use sigstore_verify::{VerificationPolicy, Verifier};

use super::envelope::{Subject, check_statement};
use super::refusal::Fault;
use crate::Error;

/// An issuer, the subjects of it that are trusted, and the authorities that attest to them.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub(crate) issuer: String,
    pub(crate) subjects: Subjects,
    pub(crate) root: Root,
}

impl Identity {
    /// Verifies the certificate, its log entry and its signature, and gives its subject.
    pub(super) fn verify(&self, bundle: &[u8], of: Subject<'_>) -> Result<String, Fault> {
        let bundle = str::from_utf8(bundle).map_err(Fault::malformed)?;
        let bundle = Bundle::from_json(bundle).map_err(Fault::malformed)?;
        let artifact = match of {
            Subject::Sum(sum) => Artifact::from_blob(sum),
            Subject::Image(digest) => Sha256Hash::from(*digest.as_bytes()).into(),
        };
        // The crate matches only exact subjects, so the identity is compared below.
        let outcome = (self.root.0)
            .verify(artifact, &bundle, &VerificationPolicy::any_identity())
            .map_err(|error| Fault::Unproven(error.to_string()))?;

        let subject = outcome.identity().map_or("", |name| name.as_str());
        let issuer = outcome.issuer().unwrap_or_default();
        if subject.is_empty() || issuer != self.issuer || !self.subjects.include(subject) {
            return Err(Fault::OtherIdentity(format!("{subject} of {issuer}")));
        }
        // The claim is taken from the value that was verified, not from a second parse.
        match (&bundle.content, of) {
            (SignatureContent::MessageSignature(_), Subject::Sum(_)) => {}
            (SignatureContent::DsseEnvelope(dsse), _) => {
                check_statement(&dsse.payload_type, dsse.payload.as_bytes(), of)?;
            }
            _ => return Err(Fault::OtherImage),
        }
        Ok(subject.to_owned())
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subjects {
            Subjects::Exactly(subject) => write!(f, "{subject} of {}", self.issuer),
            Subjects::Matching(pattern) => write!(f, "{pattern} of {}", self.issuer),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Subjects {
    Exactly(String),
    Matching(Regex),
}

impl Subjects {
    /// The subjects that `pattern` matches from end to end.
    pub(crate) fn matching(pattern: &str) -> Result<Self, Error> {
        // Compiled alone first, since `a)|(b` would escape the anchors.
        let anchored = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
        anchored.map(Self::Matching).map_err(|error| {
            let error = error.to_string();
            let cause = error.rsplit("error: ").next().unwrap_or_default();
            Error::invalid(format!("the subject's pattern is wrong: {cause}"))
        })
    }

    fn include(&self, subject: &str) -> bool {
        match self {
            Self::Exactly(expected) => expected == subject,
            Self::Matching(pattern) => pattern.is_match(subject),
        }
    }
}

/// The certificate authorities and logs of one Sigstore instance.
#[derive(Clone)]
pub(crate) struct Root(Arc<Verifier>);

impl Root {
    /// The public instance, as it was when celpack's dependencies were built.
    pub(crate) fn public() -> Result<Self, Error> {
        static PUBLIC: LazyLock<Result<Root, Error>> =
            LazyLock::new(|| Root::from_json(SIGSTORE_PRODUCTION_TRUSTED_ROOT));
        PUBLIC.clone()
    }

    pub(crate) fn from_json(json: &str) -> Result<Self, Error> {
        let wrong = |why: String| Error::invalid(format!("not a Sigstore trusted root: {why}"));
        let root = TrustedRoot::from_json(json).map_err(|error| wrong(error.to_string()))?;
        let verifier = Verifier::new(&root).map_err(|error| wrong(error.to_string()))?;
        Ok(Self(Arc::new(verifier)))
    }
}

impl fmt::Debug for Root {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Root").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_cannot_escape_its_anchors() {
        let subjects = Subjects::matching(r"ann@acme\.io|bob@acme\.io").unwrap();
        let admitted = [
            "bob@acme.io",
            "ann@acme.io.evil",
            "xbob@acme.io",
            "bob@acme.io\n",
        ];
        assert_eq!(
            admitted.map(|s| subjects.include(s)),
            [true, false, false, false]
        );
        assert!(Subjects::matching("a)|(b").is_err());
    }

    /// The suite signs no image, but this is the path that an image's bundle takes.
    #[test]
    #[ignore = "needs ../shared"]
    fn an_envelope_is_bound_to_a_digest_before_its_predicate_is_read() {
        let read = |path| std::fs::read(format!("../shared/data/sigstore/{path}")).unwrap();
        let bundle = read("happy-path-intoto-in-dsse-v3/bundle.sigstore.json");
        let identity = Identity {
            issuer: "https://token.actions.githubusercontent.com".to_owned(),
            subjects: Subjects::matching(".*").unwrap(),
            root: Root::public().unwrap(),
        };
        let verify = |bytes| {
            identity.verify(
                &bundle,
                Subject::Image(crate::supply::files::Digest::of(bytes)),
            )
        };
        assert!(matches!(verify(read("a.txt")), Err(Fault::Attestation(_))));
        assert!(matches!(verify(Vec::new()), Err(Fault::Unproven(_))));
    }
}
