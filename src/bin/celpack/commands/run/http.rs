//! Answers probes and scrapes: one GET on each connection.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use celpack::internal::printable;
use metrics_exporter_prometheus::PrometheusHandle;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

const MAX_CONNECTIONS: usize = 256;
const MAX_HEAD_BYTES: usize = 16 << 10;
const MAX_HEADERS: usize = 64;
const TIMEOUT: Duration = Duration::from_secs(10);

struct Pages<F> {
    readiness: F,
    metrics: PrometheusHandle,
}

pub(super) async fn serve(
    listener: TcpListener,
    readiness: impl Fn() -> Result<(), String> + Send + Sync + 'static,
    metrics: PrometheusHandle,
) {
    let (pages, mut connections) = (Arc::new(Pages { readiness, metrics }), JoinSet::new());
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => {
                    connections.spawn(timeout(TIMEOUT, Arc::clone(&pages).answer(stream)));
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_secs(1)).await;
                }
            },
        }
    }
}

impl<F: Fn() -> Result<(), String>> Pages<F> {
    async fn answer(self: Arc<Self>, mut stream: TcpStream) -> io::Result<()> {
        let mut head = Vec::new();
        let (status, body) = loop {
            let is_over = head.len() > MAX_HEAD_BYTES || stream.read_buf(&mut head).await? == 0;
            let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&head) {
                Ok(httparse::Status::Complete(_)) => break self.page(&request),
                Ok(httparse::Status::Partial) if !is_over => {}
                _ => break ("400 Bad Request", String::new()),
            }
        };
        let response = format!(
            "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
             Content-Length: {}\r\nAllow: GET\r\nConnection: close\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(response.as_bytes()).await
    }

    fn page(&self, request: &httparse::Request<'_, '_>) -> (&'static str, String) {
        if request.method != Some("GET") {
            return ("405 Method Not Allowed", String::new());
        }
        match request.path.and_then(|target| target.split('?').next()) {
            Some("/readyz") if let Err(why) = (self.readiness)() => {
                ("503 Service Unavailable", format!("{}\n", printable(&why)))
            }
            Some("/healthz" | "/readyz") => ("200 OK", "ok\n".to_owned()),
            Some("/metrics") => ("200 OK", self.metrics.render()),
            _ => ("404 Not Found", String::new()),
        }
    }
}
