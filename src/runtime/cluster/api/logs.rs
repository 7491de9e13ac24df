//! Reads the end of a container's log.

use std::fmt::Write;

use http::StatusCode;

use super::Cluster;
use crate::Error;
use crate::engine::query::LogsRequest;
use crate::runtime::cluster::http::{Call, Reply, escape, refusal};

pub(super) const SERVER: &str = "a kubelet";

/// The server's own `limitBytes` is of no use: it drops the newest lines, and does not say so.
const MAX_BYTES: usize = 1 << 20;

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

        match self.kubelets.run(|| call.attempt(&self.client)).await? {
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
