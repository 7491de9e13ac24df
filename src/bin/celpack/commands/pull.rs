//! `celpack pull`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use celpack::Error;
use celpack::config::Config;
use celpack::internal::{self, Reference};
use clap::ArgGroup;
use serde_json::json;

use super::verify::write_pack;
use crate::args::registry::RegistryArgs;
use crate::{Status, invalid, output};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("subjects").requires("issuer")))]
pub(crate) struct Args {
    /// HOST/REPOSITORY@sha256:…
    #[arg(value_name = "REF")]
    reference: String,
    /// Where to write: a new or empty directory, or that of an earlier pull
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Write an OCI layout, which keeps the registry's signatures, in place of plain files
    #[arg(long)]
    layout: bool,

    /// A trusted public key, as a path or as PEM text; repeatable
    #[arg(
        long = "key",
        value_name = "KEY",
        allow_hyphen_values = true,
        help_heading = "Trust"
    )]
    keys: Vec<String>,
    /// The OIDC issuer of a trusted keyless signer
    #[arg(
        long,
        value_name = "URL",
        requires = "subjects",
        help_heading = "Trust"
    )]
    issuer: Option<String>,
    /// That signer's exact subject
    #[arg(long, group = "subjects", help_heading = "Trust")]
    subject: Option<String>,
    /// A regular expression that matches that signer's whole subject
    #[arg(long, value_name = "REGEX", group = "subjects", help_heading = "Trust")]
    subject_pattern: Option<String>,
    /// A Sigstore trusted_root.json, in place of the public instance's
    #[arg(long, value_name = "FILE", requires = "issuer", help_heading = "Trust")]
    trusted_root: Option<String>,
    /// How many distinct signers must vouch for the pack
    #[arg(long, value_name = "N", help_heading = "Trust")]
    threshold: Option<NonZeroUsize>,
    /// The name that the pack must have
    #[arg(long, value_name = "PACK", help_heading = "Trust")]
    name: Option<String>,
    /// Another repository that holds the signatures, as COSIGN_REPOSITORY named it
    #[arg(long, value_name = "REPOSITORY", help_heading = "Trust")]
    signature_repository: Option<String>,

    #[command(flatten)]
    registry: RegistryArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let reference: Reference = self.reference.parse()?;
        if self.keys.is_empty() && self.issuer.is_none() && !self.registry.has_config() {
            return Err(invalid("nobody is trusted to sign the pack")
                .with_hint("give --key, --issuer and --subject, or --config"));
        }
        // A malformed one is reported with the rest of its entry.
        let signatures = self
            .signature_repository
            .as_ref()
            .and_then(|it| it.parse().ok());
        let config = self
            .registry
            .config([&reference].into_iter().chain(&signatures))?;
        let config = internal::extended(config, &self.trust()?);
        let pulled = internal::pull(&config, &reference, self.layout).await?;

        if self.layout {
            pulled.write_layout(&self.directory)?
        } else {
            pulled.write_files(&self.directory)?
        }
        if let Some(why) = pulled.unfinished_search().filter(|_| self.layout) {
            let why = internal::printable(why.message());
            output::warning(format_args!(
                "the layout may lack a further signature: {why}"
            ));
        }
        if !self.layout && !pulled.verifies_as_files() {
            output::warning(
                "the files lack the registry's signature, so they will not load as a volume; \
                 --layout keeps it",
            );
        }
        output::write(|out| write_pack(out, &format!("image {reference}"), pulled.pack()))?;
        Ok(Status::Clean)
    }

    /// The flags, as the config that says the same.
    fn trust(&self) -> Result<Config, Error> {
        let keys = (1..).zip(&self.keys);
        let keys = keys.map(|(n, key)| json!({"name": format!("--key {n}"), "key": key}));
        let identity = self.issuer.as_ref().map(|issuer| {
            json!({"name": "--issuer", "keyless": {
                "issuer": issuer,
                "subject": self.subject,
                "subjectPattern": self.subject_pattern,
                "trustedRoot": self.trusted_root,
            }})
        });
        Config::from_value(&json!({
            "trust": Vec::from_iter(keys.chain(identity)),
            "packs": [{
                "image": self.reference,
                "name": self.name,
                "threshold": self.threshold,
                "signatureRepository": self.signature_repository,
            }],
        }))
    }
}
