//! Uploads to a registry, through `oci-client`.
//!
//! That crate follows every redirect, and after two of them sends the login to the other host. So
//! the requests that a registry may redirect are our own.

use futures_util::stream;
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::errors::OciDistributionError as Fault;
use oci_client::secrets::RegistryAuth;
use oci_client::token_cache::RegistryTokenType;
use oci_client::{Client, Reference, RegistryOperation};
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};

use super::Session;
use super::reply::{Reply, authority};
use super::transport::{Failure, Proof, Request, settled};
use crate::Error;
use crate::base::error::root_cause;
use crate::base::https;
use crate::supply::files::Digest;
use crate::supply::source::oci::{Artifact, Blob, manifest};

const OCTETS: &str = "application/octet-stream";

impl Session {
    /// Uploads an image, and then tags it.
    pub(crate) async fn push(&self, image: &Artifact, tag: &str) -> Result<(), Error> {
        // Only a write shows which login may write. A registry discards the upload that this begins.
        let begun = self.begin_upload().await?;
        let is_redirected = begun.url.origin() != self.base.origin();

        let repository = self.home.repository.clone();
        let target = Reference::with_tag(authority(&self.base), repository, tag.to_owned());
        let client = self.client(&target).await?;
        for blob in &image.blobs {
            let stored = Request::new(Method::HEAD, self.url("blobs", blob.digest));
            if self.call(stored).await?.status == StatusCode::OK {
                continue;
            }
            if is_redirected
                || !self
                    .retry(async || upload(&client, &target, blob).await)
                    .await?
            {
                self.upload_with_care(blob).await?;
            }
        }

        let put = Request::new(Method::PUT, self.url("manifests", tag));
        let put = put.body(manifest::IMAGE, &image.manifest.bytes);
        let reply = self.call(put).await?.success()?;
        let located = reply
            .header("location")
            .and_then(|it| it.rsplit('/').next());
        let named = reply
            .header("docker-content-digest")
            .into_iter()
            .chain(located);
        match named
            .filter_map(|it| it.parse::<Digest>().ok())
            .find(|it| *it != image.digest())
        {
            Some(stored) => Err(Error::untrusted(format!(
                "the registry stored {stored} in place of {}",
                image.digest()
            ))),
            None => Ok(()),
        }
    }

    async fn begin_upload(&self) -> Result<Reply, Error> {
        let begin = Request::new(Method::POST, self.url("blobs", "uploads/"));
        let begun = self.call(begin.body(OCTETS, &[])).await?.success()?;
        begun.location()?;
        Ok(begun)
    }

    /// Uploads to a registry that redirects, or that gives a relative place for the bytes.
    async fn upload_with_care(&self, blob: &Blob) -> Result<(), Error> {
        let mut url = self.begin_upload().await?.location()?;
        url.query_pairs_mut()
            .append_pair("digest", &blob.digest.to_string());
        let upload = Request::new(Method::PUT, url).body(OCTETS, &blob.bytes);
        self.call(upload).await?.success().map(drop)
    }

    /// A client that holds the login which the registry has accepted, and so never seeks one itself.
    async fn client(&self, target: &Reference) -> Result<Client, Error> {
        let (endpoint, stall) = (&self.home.endpoint, Some(self.transport.timeout / 3));
        let authorities = endpoint.ca_file.as_deref().map(https::read_authorities);
        let authorities = authorities.transpose()?.map(|pem| Certificate {
            encoding: CertificateEncoding::Pem,
            data: pem.into_bytes(),
        });
        let config = ClientConfig {
            protocol: if endpoint.plain_http {
                ClientProtocol::Http
            } else {
                ClientProtocol::Https
            },
            use_monolithic_push: true,
            extra_root_certificates: Vec::from_iter(authorities),
            connect_timeout: stall,
            read_timeout: stall,
            user_agent: https::USER_AGENT,
            http_proxy: endpoint.proxy.clone(),
            https_proxy: endpoint.proxy.clone(),
            ..ClientConfig::default()
        };
        let unusable = |error: &(dyn std::error::Error + 'static)| {
            Error::invalid(format!("cannot set up TLS: {}", root_cause(error))).with_hint(
                "if the system has no certificates, name a file of them in SSL_CERT_FILE",
            )
        };
        // `oci-client` also makes a default client, and would panic where that cannot be made.
        reqwest::Client::builder()
            .build()
            .map_err(|error| unusable(&error))?;
        let client = Client::try_from(config).map_err(|error| unusable(&error))?;

        let auth = match self.home.current().await.proof {
            None => return Ok(client),
            Some(Proof::Token(token)) => RegistryAuth::Bearer(token),
            Some(Proof::Password(name, password)) => {
                for operation in [RegistryOperation::Pull, RegistryOperation::Push] {
                    let basic = RegistryTokenType::Basic(name.clone(), password.clone());
                    client.tokens.insert(target, operation, basic).await;
                }
                RegistryAuth::Basic(name, password)
            }
        };
        client
            .store_auth_if_needed(target.resolve_registry(), &auth)
            .await;
        Ok(client)
    }

    /// Gives a call of `oci-client` the deadline, the retries and the errors of our own requests.
    async fn retry<T>(&self, call: impl AsyncFn() -> Result<T, Fault>) -> Result<T, Error> {
        let attempt = async || match tokio::time::timeout_at(self.transport.deadline, call()).await
        {
            Ok(Ok(done)) => Ok(done),
            Ok(Err(fault)) => Err(self.classify(fault).await),
            Err(_) => Err(self.transport.stalled(&self.base)),
        };
        self.transport.retry(attempt).await
    }

    async fn classify(&self, fault: Fault) -> Failure {
        let reply = match fault {
            Fault::RequestError(error) => {
                let url = error.url().unwrap_or(&self.base).clone();
                return self.transport.classify(error, &url);
            }
            // Its own text has the whole URL and body, either of which may hold a login.
            Fault::ServerError { code, url, message } => Reply {
                url: url.parse().unwrap_or_else(|_| self.base.clone()),
                status: StatusCode::from_u16(code).unwrap_or(StatusCode::BAD_GATEWAY),
                headers: HeaderMap::new(),
                body: message.into_bytes(),
            },
            other => return Failure::Final(Error::invalid(other.to_string())),
        };
        match settled(reply) {
            Ok(reply) if reply.is_denial() => {
                Failure::Final(reply.denial(&self.home.current().await.story))
            }
            Ok(reply) => Failure::Final(Error::invalid(reply.describe())),
            Err(passing) => passing,
        }
    }
}

/// Gives whether `oci-client` could follow the registry's directions.
async fn upload(client: &Client, target: &Reference, blob: &Blob) -> Result<bool, Fault> {
    let digest = blob.digest.to_string();
    // A stream, since `push_blob` panics at a `Location` that is not a URL.
    let bytes = stream::iter([Ok(blob.bytes.clone().into())]);
    let size = Some(blob.bytes.len() as u64);
    match client.push_blob_stream(target, bytes, &digest, size).await {
        // Where the blob now is does not matter to us, and not every registry says.
        Ok(_) | Err(Fault::RegistryNoLocationError) => Ok(true),
        Err(Fault::UrlParseError(_) | Fault::ServerError { code: 300..400, .. }) => Ok(false),
        Err(Fault::RequestError(error)) if error.is_builder() => Ok(false),
        Err(fault) => Err(fault),
    }
}
