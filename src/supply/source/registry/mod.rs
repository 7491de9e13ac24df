//! A small client for OCI registries.
//!
//! Pushes go through `oci-client`. Pulls do not, since it reads manifests, tokens and error bodies
//! without a limit, does not page referrers, and sends a login to whatever host a challenge names.

mod authorizer;
mod auths;
mod challenge;
mod login;
#[cfg(feature = "cli")]
mod push;
mod reply;
mod session;
mod signatures;
mod transport;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::{Method, StatusCode, Url};

pub(crate) use authorizer::Access;
use reply::Reply;
pub(crate) use session::Session;
pub(crate) use signatures::find_signatures;
use transport::Request;

use super::oci::Store;
use super::oci::manifest::{self, MAX_MANIFEST_BYTES};
use crate::Error;
use crate::supply::files::Digest;

/// How to reach each registry that the admin has named, by its canonical host.
pub(crate) type Endpoints = HashMap<String, Endpoint>;

/// How to reach one registry.
#[derive(Clone, Default)]
pub(crate) struct Endpoint {
    pub(crate) plain_http: bool,
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) pull_secret: Option<PathBuf>,
    /// May hold a password.
    pub(crate) proxy: Option<String>,
    pub(crate) token_hosts: Vec<String>,
    pub(crate) timeout: Option<Duration>,
}

impl Session {
    async fn get_manifest(&self, url: Url) -> Result<Reply, Error> {
        use manifest::{DOCKER_IMAGE, DOCKER_INDEX, IMAGE, INDEX};
        let accepted = [IMAGE, INDEX, DOCKER_IMAGE, DOCKER_INDEX].join(", ");
        let request = Request::new(Method::GET, url).reading(MAX_MANIFEST_BYTES);
        self.call(request.accepting(&accepted)).await
    }

    async fn tagged(&self, tag: &str) -> Result<Option<Vec<u8>>, Error> {
        match self.get_manifest(self.url("manifests", tag)).await? {
            reply if reply.status == StatusCode::NOT_FOUND => Ok(None),
            reply => Ok(Some(reply.success()?.body)),
        }
    }
}

impl Store for Session {
    fn name(&self) -> String {
        format!("{}/{}", self.home.host, self.home.repository)
    }

    async fn manifest(&self, digest: Digest) -> Result<Vec<u8>, Error> {
        self.tagged(&digest.to_string()).await?.ok_or_else(|| {
            Error::invalid(format!("the manifest was not found in {}", self.name())).with_hint(
                "pin the digest that `celpack push` printed last, not the content digest",
            )
        })
    }

    async fn blob(&self, digest: Digest, size: u64) -> Result<Vec<u8>, Error> {
        let request = Request::new(Method::GET, self.url("blobs", digest)).reading(size);
        Ok(self.call(request).await?.success()?.body)
    }
}
