//! Where a plugin listens, and how the connection to it is secured.

use std::fmt;
use std::time::Duration;

use tonic::codegen::http::uri::Authority;
use tonic::transport::{self, Certificate, ClientTlsConfig, Identity};

use crate::Error;
use crate::base::error::root_cause;
use crate::supply::source::reference::is_loopback;

/// The time for connecting, and again for the TLS handshake, as gRPC's own clients give.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// A plugin's address, with mutual TLS unless the plugin is on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    address: String,
    tls: Option<Tls>,
}

impl Endpoint {
    /// A plugin at `HOST:PORT`, reached over mutual TLS.
    ///
    /// # Errors
    ///
    /// If the address is malformed.
    pub fn new(address: &str, tls: Tls) -> Result<Self, Error> {
        host_of(address)?;
        Ok(Self {
            address: address.to_owned(),
            tls: Some(tls),
        })
    }

    /// A sidecar at `unix:PATH` or at a loopback `HOST:PORT`, reached without TLS.
    ///
    /// # Errors
    ///
    /// If the address is malformed, or could be that of another machine.
    pub fn local(address: &str) -> Result<Self, Error> {
        if !address.starts_with("unix:") && !is_loopback(&host_of(address)?) {
            let message = format!("`{address}` is not a loopback address, so it needs mutual TLS");
            return Err(Error::invalid(message));
        }
        Ok(Self {
            address: address.to_owned(),
            tls: None,
        })
    }

    pub(super) fn address(&self) -> &str {
        &self.address
    }

    /// The same endpoint for a client with no certificate, which a plugin must turn away.
    pub(super) fn anonymous(&self) -> Option<Self> {
        let mut endpoint = self.clone();
        endpoint.tls.as_mut()?.identity = None;
        Some(endpoint)
    }

    pub(super) fn transport(&self) -> Result<transport::Endpoint, Error> {
        let uri = match self.tls {
            Some(_) => format!("https://{}", self.address),
            None if self.address.starts_with("unix:") => self.address.clone(),
            None => format!("http://{}", self.address),
        };
        let endpoint = transport::Endpoint::from_shared(uri)
            .and_then(|endpoint| match &self.tls {
                Some(tls) => endpoint.tls_config(tls.config().timeout(CONNECT_TIMEOUT)),
                None => Ok(endpoint),
            })
            .map_err(|error| {
                let cause = root_cause(&error);
                Error::invalid(format!("cannot set up the connection: {cause}"))
            })?;
        // Without pings, a connection to a node that lost power would swallow calls for many
        // minutes. gRPC servers hang up on a client that pings more often than this.
        let pinged = endpoint.http2_keep_alive_interval(Duration::from_secs(300));
        Ok(pinged.connect_timeout(CONNECT_TIMEOUT))
    }
}

/// The PEM material for mutual TLS.
#[derive(Clone, PartialEq, Eq)]
pub struct Tls {
    ca: Vec<u8>,
    /// The host's certificate chain and its key.
    identity: Option<(Vec<u8>, Vec<u8>)>,
    server_name: Option<String>,
}

impl Tls {
    /// Trusts only the authorities in `ca`, and shows the plugin `certificate`.
    pub fn from_pem(ca: &[u8], certificate: &[u8], key: &[u8]) -> Self {
        Self {
            ca: ca.to_vec(),
            identity: Some((certificate.to_vec(), key.to_vec())),
            server_name: None,
        }
    }

    /// Sets the name that the plugin's certificate must bear, in place of the address's host.
    #[must_use]
    pub fn with_server_name(mut self, name: impl Into<String>) -> Self {
        self.server_name = Some(name.into());
        self
    }

    fn config(&self) -> ClientTlsConfig {
        let mut config = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(&self.ca));
        if let Some((certificate, key)) = &self.identity {
            config = config.identity(Identity::from_pem(certificate, key));
        }
        match &self.server_name {
            Some(name) => config.domain_name(name),
            None => config,
        }
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tls")
            .field("server_name", &self.server_name)
            .finish_non_exhaustive()
    }
}

/// The host of `HOST:PORT`.
fn host_of(address: &str) -> Result<String, Error> {
    let authority = address.parse::<Authority>().ok();
    authority
        .filter(|it| it.port_u16().is_some() && !it.host().is_empty() && !address.contains('@'))
        .map(|it| it.host().trim_matches(['[', ']']).to_owned())
        .ok_or_else(|| Error::invalid(format!("`{address}` is not of the form HOST:PORT")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plaintext_stays_on_this_machine() {
        for address in ["localhost:1", "127.0.0.1:1", "[::1]:1", "unix:/run/a.sock"] {
            assert!(Endpoint::local(address).is_ok(), "{address}");
        }
        for address in [
            "192.0.2.1:1",
            "localhost.example:1",
            "localhost:1@plugin.example:1",
            "http://localhost:1",
            "localhost",
            ":1",
        ] {
            assert!(Endpoint::local(address).is_err(), "{address}");
        }
    }

    #[test]
    fn the_key_is_never_printed() {
        let tls = Tls::from_pem(b"ca", b"certificate", b"key");
        assert_eq!(format!("{tls:?}"), "Tls { server_name: None, .. }");
    }
}
