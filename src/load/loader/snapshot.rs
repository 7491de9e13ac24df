//! A catalog, and the state of each pack that was meant to be in it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::catalog::Catalog;
use crate::load::config::Config;
use crate::supply::trust::Verified;
use crate::{Error, ErrorKind};

/// The outcome of one load. Its parts belong together, and never change. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(super) catalog: Catalog,
    pub(super) generation: u64,
    pub(super) config: Config,
    pub(super) config_errors: Arc<[Error]>,
    pub(super) packs: Arc<[PackStatus]>,
}

impl Snapshot {
    /// The packs that are active.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// A number that grows when the catalog or the config is replaced, but not when only a status is.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The config that is in force.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Why the config's file is not the one in force, why any signer is left out, and what is
    /// wrong under its other keys.
    pub fn config_errors(&self) -> &[Error] {
        &self.config_errors
    }

    /// One status for each entry of the config's `packs`, in order. `builtin: '*'` has one for each
    /// pack that it stands for.
    pub fn packs(&self) -> &[PackStatus] {
        &self.packs
    }

    /// Checks that all is as the config asks.
    ///
    /// # Errors
    ///
    /// The gravest fault, with the others as notes. A fault of the config comes first, then an
    /// untrusted pack, an invalid one, and last one that may load later.
    pub fn check(&self) -> Result<(), Error> {
        let mut of_packs = Vec::from_iter(self.packs.iter().filter_map(PackStatus::error));
        of_packs.sort_by_key(|error| match error.kind() {
            ErrorKind::Untrusted => 0,
            ErrorKind::Invalid => 1,
            ErrorKind::Retry => 2,
        });
        let mut errors = self.config_errors.iter().chain(of_packs);
        let Some(gravest) = errors.next() else {
            return Ok(());
        };
        Err(errors.fold(gravest.clone(), |error, other| {
            let place = other.location().map(|place| format!("{place}: "));
            error.with_note(format!(
                "also, {}{}",
                place.unwrap_or_default(),
                other.message()
            ))
        }))
    }

    pub(super) fn into_complete(self) -> Result<Catalog, Error> {
        self.check().map(|()| self.catalog)
    }
}

/// What became of one entry of the config's `packs`.
///
/// It serialises as `celpack verify -o json` prints it, which also suits a resource's status.
/// One that is read back says the same, but has no [`active`](Self::active) pack, since only
/// verification can make that.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(into = "Described", from = "Described")]
pub struct PackStatus {
    pub(super) source: String,
    pub(super) active: Option<Verified>,
    pub(super) error: Option<Error>,
    pub(super) read_back: Option<Box<Described>>,
}

impl PackStatus {
    /// Where the config says that the pack is, such as `volume /packs/acme`.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The version that is in the catalog, with its digests and signers.
    pub fn active(&self) -> Option<&Verified> {
        self.active.as_ref()
    }

    /// Whether a version is in the catalog, or was when the status was serialised.
    pub fn is_active(&self) -> bool {
        self.active.is_some() || self.read_back.as_ref().is_some_and(|it| it.active)
    }

    /// Why the source did not load. If the pack is active too, its last good version is serving.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Counts this as one load. A pack that has never loaded has only its source for a name.
    pub(super) fn count(&self) {
        let pack = self
            .active()
            .map_or(self.source(), |it| it.manifest().name());
        let outcome = match self.error().map(Error::kind) {
            None => "loaded",
            Some(ErrorKind::Retry) => "retry",
            Some(ErrorKind::Untrusted) => "untrusted",
            Some(ErrorKind::Invalid) => "invalid",
        };
        let labels = [("pack", pack.to_owned()), ("outcome", outcome.to_owned())];
        metrics::counter!("celpack_pack_loads_total", &labels).increment(1);
    }

    /// Whether the same files serve on the same signers' word.
    pub(super) fn serves_as(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|status| {
            let pack = status.active()?;
            Some((
                pack.content_digest(),
                pack.manifest_digest(),
                pack.signers(),
            ))
        });
        ours == theirs
    }
}

/// A [`PackStatus`] as JSON.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "PackStatus")]
pub(super) struct Described {
    source: String,
    active: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    manifest_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signers: Option<Vec<String>>,
    /// `Retry`, `Untrusted` or `Invalid`.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl From<PackStatus> for Described {
    fn from(status: PackStatus) -> Self {
        if let Some(described) = status.read_back {
            return *described;
        }
        let (pack, error) = (status.active.as_ref(), status.error.as_ref());
        let reason = error.map(|error| match error.kind() {
            ErrorKind::Retry => "Retry",
            ErrorKind::Untrusted => "Untrusted",
            ErrorKind::Invalid => "Invalid",
        });
        Self {
            source: status.source,
            active: pack.is_some(),
            name: pack.map(|it| it.manifest().name().to_owned()),
            version: pack.map(|it| it.manifest().version().to_string()),
            content_digest: pack.map(|it| it.content_digest().to_string()),
            manifest_digest: pack
                .and_then(Verified::manifest_digest)
                .map(|it| it.to_string()),
            signers: pack.map(|it| it.signers().to_vec()),
            reason: reason.map(str::to_owned),
            error: error.map(Error::to_string),
        }
    }
}

impl From<Described> for PackStatus {
    fn from(described: Described) -> Self {
        let kind = match described.reason.as_deref() {
            Some("Retry") => ErrorKind::Retry,
            Some("Untrusted") => ErrorKind::Untrusted,
            _ => ErrorKind::Invalid,
        };
        Self {
            source: described.source.clone(),
            active: None,
            error: described.error.as_ref().map(|it| Error::new(kind, it)),
            read_back: Some(Box::new(described)),
        }
    }
}
