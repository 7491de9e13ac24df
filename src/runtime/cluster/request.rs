//! Single requests about one object, as JSON, for those who keep their own state in the cluster.

use http::Method;
use kube::Client;
use serde_json::Value;

use super::http::{Call, JSON, Reply, SERVER, parse, refusal};
use crate::Error;
use crate::base::retry::{DEFAULT_TIMEOUT, quote};

/// A way to write an object.
#[derive(Clone, Copy)]
pub(crate) enum Write {
    Create,
    Replace,
    /// A server-side apply, which creates the object if need be.
    Apply,
    Merge,
    DryMerge,
}

/// `None` if there is no such object.
pub(crate) async fn get(client: &Client, path: &str) -> Result<Option<Value>, Error> {
    match send(client, Call::get(path)).await {
        Err(error) if error.http_status() == Some(404) => Ok(None),
        object => object.map(Some),
    }
}

/// Gives the object as it was stored.
pub(crate) async fn write(
    client: &Client,
    how: Write,
    path: &str,
    body: &Value,
) -> Result<Value, Error> {
    const MERGE: &str = "application/merge-patch+json";
    let (method, format, query) = match how {
        Write::Create => (Method::POST, JSON, ""),
        Write::Replace => (Method::PUT, JSON, ""),
        Write::Apply => (Method::PATCH, "application/apply-patch+yaml", "&force=true"),
        Write::Merge => (Method::PATCH, MERGE, ""),
        Write::DryMerge => (Method::PATCH, MERGE, "&dryRun=All"),
    };
    let url = format!("{path}?fieldManager=celpack{query}");
    send(client, Call::write(method, &url, format, body)).await
}

/// The present, as Leases and Events give a time.
pub(crate) fn micro_time() -> String {
    format!("{:.6}", jiff::Timestamp::now())
}

async fn send(client: &Client, call: Call<'_>) -> Result<Value, Error> {
    match call.once(client, DEFAULT_TIMEOUT).await? {
        // Here it matters which role is missing, or which policy has spoken.
        Reply::Refused(status, message) if status == 403 => {
            let message = format!("{SERVER} answered {status}: {}", quote(&message));
            Err(Error::invalid(message).with_http_status(403))
        }
        Reply::Refused(status, message) => Err(refusal(status, &message)),
        reply => parse(&reply.body()?),
    }
}
