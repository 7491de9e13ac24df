//! Builds the HTTP clients for registries and for Prometheus.

use std::path::Path;

use reqwest::header::HeaderValue;
use reqwest::{Certificate, Client, ClientBuilder, redirect};

use crate::Error;
use crate::base::disk;
use crate::base::error::root_cause;

pub(crate) const USER_AGENT: &str = concat!("celpack/", env!("CARGO_PKG_VERSION"));
const MAX_CA_BYTES: u64 = 4 << 20;

/// A client that trusts the authorities in `ca_file` beside the system's. It follows no
/// redirect, which would take credentials to another host.
pub(crate) fn client(
    ca_file: Option<&Path>,
    configure: impl Fn(ClientBuilder) -> ClientBuilder,
) -> Result<Client, Error> {
    let authorities = authorities(ca_file)?;
    let builder = || {
        let builder = Client::builder()
            // Otherwise native-tls would take over in an application that turns it on.
            .tls_backend_rustls()
            .user_agent(USER_AGENT)
            .redirect(redirect::Policy::none());
        configure(builder)
    };
    // The first fails where the system has no certificates, as in an image built from scratch.
    (builder().tls_certs_merge(authorities.clone()).build())
        .or_else(|_| builder().tls_certs_only(authorities).build())
        .map_err(|error| Error::invalid(format!("cannot set up TLS: {}", root_cause(&error))))
}

/// The certificates in a file of PEM, if one is named.
fn authorities(path: Option<&Path>) -> Result<Vec<Certificate>, Error> {
    let Some(path) = path else {
        return Ok(Vec::new());
    };
    match Certificate::from_pem_bundle(read_authorities(path)?.as_bytes()) {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(Error::invalid(format!(
            "{} holds no PEM certificate",
            path.display()
        ))),
    }
}

/// The text of a file of certificates.
pub(crate) fn read_authorities(path: &Path) -> Result<String, Error> {
    disk::read_text(path, MAX_CA_BYTES)
}

/// A header's value that no log will show.
pub(crate) fn sensitive(text: impl AsRef<[u8]>) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_bytes(text.as_ref()).ok()?;
    value.set_sensitive(true);
    Some(value)
}
