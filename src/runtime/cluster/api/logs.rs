//! Reads the end of a container's log.

use std::fmt::Write;
use std::pin::pin;

use http::StatusCode;
use tokio::time::timeout;

use super::Cluster;
use crate::Error;
use crate::engine::query::LogsRequest;
use crate::runtime::cluster::http::{Call, Reply, escape, refusal};

pub(super) const SERVER: &str = "a kubelet";

/// The server's own `limitBytes` is of no use: it drops the newest lines, and does not say so.
const MAX_BYTES: usize = 1 << 20;

/// The most logs that are asked for at once, not counting those that seem to hang.
pub(super) const CONCURRENCY: usize = 8;

/// How the API server and the kubelet say, with a 400, that there is no such log.
const NO_LOG: [&str; 6] = [
    "does not have a host assigned",
    "is not available",
    "is not valid for pod",
    "is terminated",
    "is waiting to start",
    "not found",
];

impl Cluster {
    /// No error names the Pod, so that a report has one entry for all Pods with the same trouble.
    pub(super) async fn log(&self, request: &LogsRequest) -> Result<String, Error> {
        let mut path = format!(
            "/api/v1/namespaces/{}/pods/{}/log?tailLines={}",
            escape(request.namespace()),
            escape(request.pod()),
            request.tail_lines(),
        );
        if let Some(container) = request.container() {
            let _ = write!(path, "&container={}", escape(container));
        }
        if request.previous() {
            path.push_str("&previous=true");
        }
        let call = Call {
            accept: "*/*",
            max_bytes: MAX_BYTES,
            // Here a 500 means that the API server has already given up on the node.
            is_patient: false,
            ..Call::get(&path)
        };

        // A request that is slow gives up its turn and goes on waiting. So the logs that hang wait
        // out their timeouts together, and hold up the others only briefly.
        let turn = self.log_turns.acquire().await;
        let mut reply = pin!(self.kubelets.run(|| call.attempt(&self.client)));
        let prompt = timeout(self.kubelets.short_timeout(), &mut reply).await;
        drop(turn);
        let reply = match prompt {
            Ok(reply) => reply,
            Err(_) => reply.await,
        };

        match reply? {
            Reply::Refused(StatusCode::NOT_FOUND, _) => Ok(String::new()),
            Reply::Refused(StatusCode::BAD_REQUEST, why) => {
                if NO_LOG.iter().any(|phrase| why.contains(phrase)) {
                    Ok(String::new())
                } else {
                    Err(refusal(StatusCode::BAD_REQUEST, "")
                        .with_hint("of a Pod with several containers, a query must name one"))
                }
            }
            Reply::Refused(status, _) => Err(refusal(status, "")),
            reply => Ok(String::from_utf8_lossy(&reply.body()?).into_owned()),
        }
    }
}
