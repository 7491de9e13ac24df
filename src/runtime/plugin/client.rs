//! Makes one call, within its deadline and its size limit.

use std::error::Error as _;
use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use http_body_util::BodyExt;
use tonic::body::Body;
use tonic::client::Grpc;
use tonic::codegen::http::{self, uri::PathAndQuery};
use tonic::codegen::{BoxFuture, Service};
use tonic::transport::{self, Channel};
use tonic::{Code, Status};
use tonic_prost::ProstCodec;

use super::endpoint::Endpoint;
use super::scrubber::Scrubber;
use super::wire;
use crate::base::error::root_cause;
use crate::{Error, ErrorKind};

/// The deadline of a call, unless the admin sets another.
pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// The largest request: room for a few objects of the largest size that etcd stores, and what a
/// gRPC server accepts by default.
const MAX_REQUEST_BYTES: usize = 4 << 20;
const MAX_ANSWER_BYTES: usize = 1 << 20;

/// A request, which names its method and its answer.
pub(super) trait Rpc: prost::Message + 'static {
    const PATH: &str;
    type Answer: prost::Message + Default + 'static;
}

macro_rules! rpcs {
    ($($method:literal: $request:ident => $answer:ident,)*) => {$(
        impl Rpc for wire::$request {
            const PATH: &str = concat!("/celpack.plugin.v1.", $method);
            type Answer = wire::$answer;
        }
    )*};
}

rpcs! {
    "Identity/Describe": DescribeRequest => DescribeResponse,
    "Identity/Probe": ProbeRequest => ProbeResponse,
    "Hooks/Call": CallRequest => CallResponse,
    "Operations/Start": StartRequest => StartResponse,
    "Operations/Get": GetRequest => GetResponse,
    "Operations/Cancel": CancelRequest => CancelResponse,
    "Diagnoses/Diagnose": DiagnoseRequest => DiagnoseResponse,
    "Notifications/Notify": NotifyRequest => NotifyResponse,
}

/// A connection to one plugin, shared with no other. It is made on first use, and again whenever
/// it is lost.
pub(super) struct Connection {
    pub(super) endpoint: Endpoint,
    transport: transport::Endpoint,
    /// Making it takes a runtime, which only a call is sure to have.
    channel: OnceLock<Channel>,
    /// Whether the server has given the name that was expected.
    pub(super) is_identified: AtomicBool,
}

impl Connection {
    pub(super) fn new(endpoint: Endpoint) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            transport: endpoint.transport()?,
            endpoint,
            channel: OnceLock::new(),
            is_identified: AtomicBool::new(false),
        }))
    }
}

/// A connection, with the terms on which calls are made on it.
pub(super) struct Client {
    connection: Arc<Connection>,
    timeout: Duration,
    pub(super) scrubber: Scrubber,
}

impl Client {
    pub(super) fn new(connection: Arc<Connection>, timeout: Duration, scrubber: Scrubber) -> Self {
        Self {
            connection,
            timeout,
            scrubber,
        }
    }

    pub(super) async fn call<R: Rpc>(&self, request: R) -> Result<R::Answer, Failure> {
        if request.encoded_len() > MAX_REQUEST_BYTES {
            let message = format!("the request is larger than {MAX_REQUEST_BYTES} bytes");
            return Err(Failure::new(Cause::Limit, ErrorKind::Invalid, message));
        }
        let mut request = tonic::Request::new(request);
        request.set_timeout(self.timeout);

        let Connection {
            transport, channel, ..
        } = &*self.connection;
        let channel = WithoutDetails(channel.get_or_init(|| transport.connect_lazy()).clone());
        let mut grpc = Grpc::new(channel).max_decoding_message_size(MAX_ANSWER_BYTES);
        let exchange = async {
            let ready = grpc.ready().await;
            ready.map_err(|error| Status::from_error(error.into()))?;
            let path = PathAndQuery::from_static(R::PATH);
            grpc.unary(request, path, ProstCodec::default()).await
        };
        // tonic's own deadline covers neither the wait for a connection nor the answer's body.
        let deadline = tokio::time::Instant::now() + self.timeout;
        match tokio::time::timeout_at(deadline, exchange).await {
            Ok(Ok(answer)) => Ok(answer.into_inner()),
            Ok(Err(status)) if tokio::time::Instant::now() < deadline => Err(self.explain(&status)),
            _ => {
                let message = format!("no answer within {:?}", self.timeout);
                Err(Failure::new(Cause::Limit, ErrorKind::Retry, message))
            }
        }
    }

    fn explain(&self, status: &Status) -> Failure {
        if let Some(cause) = status.source().map(root_cause) {
            // This is how tokio-rustls reports a certificate that either side refused.
            let io = cause.downcast_ref::<io::Error>();
            let (kind, what) = match io.map(io::Error::kind) {
                Some(io::ErrorKind::InvalidData) => (ErrorKind::Untrusted, "TLS failed with"),
                _ => (ErrorKind::Retry, "cannot reach"),
            };
            let cause = self.scrubber.text(&cause.to_string());
            let message = format!("{what} {}: {cause}", self.connection.endpoint.address());
            return Failure::new(Cause::Connection, kind, message);
        }

        let kind = match status.code() {
            Code::Unauthenticated | Code::PermissionDenied => ErrorKind::Untrusted,
            Code::InvalidArgument
            | Code::NotFound
            | Code::AlreadyExists
            | Code::FailedPrecondition
            | Code::OutOfRange
            | Code::Unimplemented => ErrorKind::Invalid,
            _ => ErrorKind::Retry,
        };
        let message = self.scrubber.text(status.message());
        let message = format!("{:?}: {message}", status.code());
        Failure::new(Cause::Status(status.code()), kind, message)
    }
}

/// A call that gave no answer.
pub(super) struct Failure {
    pub(super) cause: Cause,
    pub(super) error: Error,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Status(Code),
    /// It could not be made, or it broke.
    Connection,
    /// The host's own, of size or of time.
    Limit,
}

impl Failure {
    fn new(cause: Cause, kind: ErrorKind, message: String) -> Self {
        let error = Error::new(kind, message);
        Self { cause, error }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

/// Drops the status details that a plugin sends. We do not use them, and tonic panics on any
/// that are not base64.
struct WithoutDetails<S>(S);

impl<S> Service<http::Request<Body>> for WithoutDetails<S>
where
    S: Service<http::Request<Body>, Response = http::Response<Body>, Future: Send + 'static>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = BoxFuture<S::Response, S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        const DETAILS: &str = "grpc-status-details-bin";
        let response = self.0.call(request);
        Box::pin(async move {
            let (mut head, body) = response.await?.into_parts();
            head.headers.remove(DETAILS);
            let body = body.map_frame(|mut frame| {
                if let Some(trailers) = frame.trailers_mut() {
                    trailers.remove(DETAILS);
                }
                frame
            });
            Ok(http::Response::from_parts(head, Body::new(body)))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;
    use std::future::{Ready, ready};

    use super::*;

    /// No gRPC library will send malformed details, so this stands in for the server.
    enum Malformed {
        Headers,
        Trailers,
    }

    impl Service<http::Request<Body>> for Malformed {
        type Response = http::Response<Body>;
        type Error = Infallible;
        type Future = Ready<Result<Self::Response, Infallible>>;

        fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
            Poll::Ready(Ok(()))
        }

        fn call(&mut self, _: http::Request<Body>) -> Self::Future {
            let mut response = http::Response::builder()
                .header("grpc-status", "10")
                .header("grpc-status-details-bin", "!")
                .body(Body::empty())
                .unwrap();
            if let Self::Trailers = self {
                let trailers = ready(Some(Ok(std::mem::take(response.headers_mut()))));
                *response.body_mut() = Body::new(Body::empty().with_trailers(trailers));
            }
            ready(Ok(response))
        }
    }

    #[tokio::test]
    async fn malformed_status_details_are_ignored() {
        for server in [Malformed::Headers, Malformed::Trailers] {
            let request = tonic::Request::new(wire::ProbeRequest {});
            let path = PathAndQuery::from_static(wire::ProbeRequest::PATH);
            let codec = ProstCodec::<_, wire::ProbeResponse>::default();
            let mut grpc = Grpc::new(WithoutDetails(server));
            let status = grpc.unary(request, path, codec).await.unwrap_err();
            assert_eq!(status.code(), Code::Aborted);
        }
    }
}
