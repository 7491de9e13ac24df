//! Uploads to a registry.

use reqwest::{Method, StatusCode};

use super::Session;
use super::transport::Request;
use crate::Error;
use crate::supply::files::Digest;
use crate::supply::source::oci::{Artifact, manifest};

impl Session {
    /// Uploads an image, and then tags it.
    pub(crate) async fn push(&self, image: &Artifact, tag: &str) -> Result<(), Error> {
        const OCTETS: &str = "application/octet-stream";
        for blob in &image.blobs {
            let stored = Request::new(Method::HEAD, self.url("blobs", blob.digest));
            if self.call(stored).await?.status == StatusCode::OK {
                continue;
            }
            let start = Request::new(Method::POST, self.url("blobs", "uploads/"));
            let started = self.call(start.body(OCTETS, &[])).await?.success()?;
            let mut url = started.location()?;
            let digest = blob.digest.to_string();
            url.query_pairs_mut().append_pair("digest", &digest);
            let upload = Request::new(Method::PUT, url).body(OCTETS, &blob.bytes);
            self.call(upload).await?.success()?;
        }

        let put = Request::new(Method::PUT, self.url("manifests", tag));
        let put = put.body(manifest::IMAGE, &image.manifest.bytes);
        let reply = self.call(put).await?.success()?;
        match reply.header("docker-content-digest").map(str::parse) {
            Some(Ok::<Digest, _>(stored)) if stored != image.digest() => {
                Err(Error::untrusted(format!(
                    "the registry stored {stored} in place of {}",
                    image.digest()
                )))
            }
            _ => Ok(()),
        }
    }
}
