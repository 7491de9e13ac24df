//! One request to the API server, with a bounded answer.
//!
//! kube's own methods read a body of any size and log it if it does not parse, and their errors
//! quote all that a credential plugin printed.

use std::convert::Infallible;
use std::fmt::Display;
use std::future::ready;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use http::{Method, Request, Response, StatusCode};
use http_body_util::BodyExt;
use kube::Client;
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use crate::Error;
use crate::base::retry::{Attempt, quote};
use crate::base::text::is_dns_label;
use crate::language::schema::split;

pub(super) const SERVER: &str = "the API server";
pub(super) const JSON: &str = "application/json";
pub(super) const METADATA_ONLY: &str =
    "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList,application/json";

/// The largest object, page of a list, discovery document or OpenAPI document.
const MAX_BYTES: usize = 64 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;

pub(super) struct Call<'a> {
    pub(super) method: Method,
    pub(super) path: &'a str,
    pub(super) accept: &'a str,
    /// With its content type.
    pub(super) body: Option<(&'a str, &'a Value)>,
    pub(super) max_bytes: usize,
    /// Whether a status of 500 or more is worth another attempt. A 429 always is.
    pub(super) is_patient: bool,
}

impl<'a> Call<'a> {
    pub(super) fn get(path: &'a str) -> Self {
        Self {
            method: Method::GET,
            path,
            accept: JSON,
            body: None,
            max_bytes: MAX_BYTES,
            is_patient: true,
        }
    }

    pub(super) fn write(method: Method, path: &'a str, format: &'a str, body: &'a Value) -> Self {
        Self {
            method,
            body: Some((format, body)),
            ..Self::get(path)
        }
    }

    /// Makes a single attempt, as a write must.
    pub(super) async fn once(mut self, client: &Client, limit: Duration) -> Result<Reply, Error> {
        self.is_patient = false;
        let attempt = tokio::time::timeout(limit, self.attempt(client)).await;
        match attempt.unwrap_or_else(|_| Attempt::timed_out(SERVER, limit)) {
            Attempt::Settled(result) => result,
            Attempt::Busy(error, _) | Attempt::Unanswered(error) => Err(error),
        }
    }

    pub(super) async fn attempt(&self, client: &Client) -> Attempt<Reply> {
        let request = Request::builder().method(&self.method).uri(self.path);
        let request = request.header(ACCEPT, self.accept);
        let request = match self.body {
            Some((format, body)) => {
                let body = Body::from(body.to_string().into_bytes());
                request.header(CONTENT_TYPE, format).body(body)
            }
            None => request.body(Body::empty()),
        };
        let Ok(request) = request else {
            return Attempt::Settled(Err(Error::invalid("the request's URL is too long")));
        };
        let (head, body) = match send(client, request).await {
            Ok(response) => response.into_parts(),
            Err(kube::Error::Auth(_)) => {
                let error = Error::invalid("cannot get the cluster's credentials");
                return Attempt::Settled(Err(error.with_hint("`kubectl version` may say why")));
            }
            Err(error) => return Attempt::broken(SERVER, error),
        };
        if head.status.is_success() {
            return match read(body, self.max_bytes).await {
                Ok(Some(body)) => Attempt::Settled(Ok(Reply::Body(body))),
                Ok(None) => Attempt::Settled(Ok(Reply::TooLarge(self.max_bytes))),
                Err(error) => Attempt::broken(SERVER, error),
            };
        }

        let body = read(body, MAX_ERROR_BYTES).await.ok().flatten();
        let Status { message } = parse(&body.unwrap_or_default()).unwrap_or_default();
        let is_busy = head.status == StatusCode::TOO_MANY_REQUESTS
            || (self.is_patient && head.status.is_server_error());
        if !is_busy {
            return Attempt::Settled(Ok(Reply::Refused(head.status, message)));
        }
        let retry_after = head.headers.get(RETRY_AFTER);
        let retry_after = retry_after.and_then(|value| value.to_str().ok());
        Attempt::busy(refusal(head.status, &message), retry_after)
    }
}

/// Sends a request exactly once.
///
/// kube's default client repeats a request after a 429, 503 or 504, for minutes, even a write that
/// may have gone through. It cannot repeat a streamed body, and makes such a body only of an
/// answer. So ours first passes through a client that echoes it.
pub(super) async fn send(
    client: &Client,
    request: Request<Body>,
) -> Result<Response<Body>, kube::Error> {
    let echo = |it: Request<Body>| ready(Ok::<_, Infallible>(Response::new(it.into_body())));
    let (head, body) = request.into_parts();
    let echo = Client::new(tower::service_fn(echo), "");
    let streamed = echo.send(Request::new(body)).await?.into_body();
    client.send(Request::from_parts(head, streamed)).await
}

pub(super) enum Reply {
    Body(Vec<u8>),
    /// The body has more than this many bytes.
    TooLarge(usize),
    /// With the server's message, not yet redacted.
    Refused(StatusCode, String),
}

impl Reply {
    pub(super) fn body(self) -> Result<Vec<u8>, Error> {
        match self {
            Self::Body(body) => Ok(body),
            Self::TooLarge(limit) => Err(Error::invalid(format!(
                "the answer is larger than {} MiB",
                limit >> 20
            ))),
            Self::Refused(status, message) => Err(refusal(status, &message)),
        }
    }
}

/// The error for a status other than success.
///
/// A 403's own message names the namespace or the Pod, and would make one cause look like many.
pub(super) fn refusal(status: StatusCode, message: &str) -> Error {
    let mut answered = format!("{SERVER} answered {status}");
    if !message.is_empty() && status != StatusCode::UNAUTHORIZED {
        answered = format!("{answered}: {}", quote(message));
    }
    let error = match status.as_u16() {
        401 => Error::invalid(answered).with_hint("the credentials are wrong, or expired"),
        403 => Error::invalid("forbidden")
            .with_hint("`celpack rbac` prints the roles that the packs need"),
        // These depend on the moment, and the other 4xx on the request.
        404 | 408..=410 | 429 => Error::retry(answered),
        400..500 => Error::invalid(answered),
        _ => Error::retry(answered),
    };
    error.with_http_status(status.as_u16())
}

#[derive(Default, Deserialize)]
struct Status {
    message: String,
}

/// The whole body, unless it is larger than `max_bytes`.
async fn read(mut body: Body, max_bytes: usize) -> Result<Option<Vec<u8>>, kube::Error> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        let chunk = frame?.into_data().unwrap_or_default();
        if bytes.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Some(bytes))
}

/// serde's own message is left out, since it quotes the values that it did not expect.
pub(super) fn parse<'b, T: Deserialize<'b>>(body: &'b [u8]) -> Result<T, Error> {
    serde_json::from_slice(body).map_err(|error| {
        if error.is_eof() {
            Error::retry("the answer is cut short")
        } else {
            malformed()
        }
    })
}

pub(super) fn malformed() -> Error {
    Error::retry("the answer is not what the Kubernetes API specifies")
}

/// `text` as one segment of a path, or one value in a query.
pub(crate) fn escape(text: &str) -> impl Display {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, ESCAPED)
}

/// The URL path of an API version.
pub(super) fn root(api_version: &str) -> String {
    match split(api_version) {
        ("", version) => format!("/api/{}", escape(version)),
        (group, version) => format!("/apis/{}/{}", escape(group), escape(version)),
    }
}

/// The URL path of a namespace that a user has named.
pub(crate) fn namespace_path(name: &str) -> Result<String, Error> {
    if is_dns_label(name) {
        Ok(format!("/api/v1/namespaces/{name}"))
    } else {
        Err(Error::invalid(format!(
            "`{name}` cannot be the name of a namespace"
        )))
    }
}
