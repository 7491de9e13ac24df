//! One pull from or push to one repository, with the hosts that it redirects to.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use reqwest::Url;
use tokio::sync::Mutex;

use super::authorizer::{Access, Authorizer};
use super::reply::{Reply, authority};
use super::transport::{Request, Transport};
use super::{Endpoint, Endpoints};
use crate::Error;
use crate::supply::source::Reference;
use crate::supply::source::reference::{DOCKER_HUB, canonical_host, is_loopback, is_repository};

pub(crate) struct Session {
    pub(super) transport: Transport,
    pub(super) base: Url,
    pub(super) home: Authorizer,
    endpoints: Endpoints,
    /// By origin and repository. None of them is ever given the login of `home`.
    elsewhere: Mutex<HashMap<(String, String), Arc<Authorizer>>>,
}

impl Session {
    /// Starts the clock on the registry's timeout.
    pub(crate) fn new(
        reference: &Reference,
        endpoints: Endpoints,
        access: Access,
    ) -> Result<Self, Error> {
        let endpoint = endpoints.get(&reference.host).cloned().unwrap_or_default();
        let scheme = if endpoint.plain_http { "http" } else { "https" };
        let host = match reference.host.as_str() {
            DOCKER_HUB => "registry-1.docker.io",
            host => host,
        };
        let base = Url::parse(&format!("{scheme}://{host}"))
            .map_err(|error| Error::invalid(format!("`{host}` is not a host: {error}")))?;
        Ok(Self {
            transport: Transport::new(&endpoint)?,
            base,
            home: Authorizer::new(&reference.host, &reference.repository, endpoint, access),
            endpoints,
            elsewhere: Mutex::default(),
        })
    }

    pub(super) fn url(&self, collection: &str, item: impl Display) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("/v2/{}/{collection}/{item}", self.home.repository));
        url
    }

    /// Sends a request, follows its redirects, and logs in to each host that asks.
    pub(super) async fn call(&self, request: Request<'_>) -> Result<Reply, Error> {
        let send = async |url: &Url| {
            if url.origin() == self.base.origin() {
                return self.home.send(&self.transport, &request, url).await;
            }
            let authorizer = self.authorizer_for(url).await;
            authorizer.send(&self.transport, &request, url).await
        };
        request.follow(send).await
    }

    /// Another host has the login that its own entry gives it, or else the one under its name in
    /// our pull secret.
    async fn authorizer_for(&self, url: &Url) -> Arc<Authorizer> {
        let host = canonical_host(&authority(url));
        let repository = repository_in(url).unwrap_or(&self.home.repository);
        let own = self.endpoints.get(&host).cloned().unwrap_or_default();
        let endpoint = Endpoint {
            plain_http: own.plain_http || url.host_str().is_some_and(is_loopback),
            pull_secret: (own.pull_secret.clone()).or(self.home.endpoint.pull_secret.clone()),
            ..own
        };
        let key = (url.origin().ascii_serialization(), repository.to_owned());
        let new = || Arc::new(Authorizer::new(&host, repository, endpoint, Access::Pull));
        let mut elsewhere = self.elsewhere.lock().await;
        elsewhere.entry(key).or_insert_with(new).clone()
    }
}

/// The `NAME` of `/v2/NAME/COLLECTION/ITEM`.
fn repository_in(url: &Url) -> Option<&str> {
    let name = url.path().strip_prefix("/v2/")?.rsplitn(3, '/').nth(2)?;
    is_repository(name).then_some(name)
}
