//! Builds the HTTP clients for registries and for Prometheus.

use reqwest::{Certificate, Client, ClientBuilder, redirect};

/// A client that trusts `authorities` beside the system's. It follows no redirect, which would
/// take credentials to another host.
pub(crate) fn client(
    authorities: Vec<Certificate>,
    configure: impl Fn(ClientBuilder) -> ClientBuilder,
) -> reqwest::Result<Client> {
    let builder = || {
        let builder = Client::builder()
            // Otherwise native-tls would take over in an application that turns it on.
            .tls_backend_rustls()
            .user_agent(concat!("celpack/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none());
        configure(builder)
    };
    // The first fails where the system has no certificates, as in an image built from scratch.
    (builder().tls_certs_merge(authorities.clone()).build())
        .or_else(|_| builder().tls_certs_only(authorities).build())
}
