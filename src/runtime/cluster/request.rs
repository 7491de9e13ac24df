//! Single requests in JSON, with which the supervisor keeps its own objects in the cluster.

use http::Method;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Client;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::http::{Call, JSON, METADATA_ONLY, Reply, SERVER, escape, parse, refusal};
use crate::Error;
use crate::base::json::items_at;
use crate::base::retry::{DEFAULT_TIMEOUT, Retry, quote};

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

/// The plurals that one version of a group serves. There are none if it is not installed.
pub(crate) async fn served(
    client: &Client,
    group: &str,
    version: &str,
) -> Result<Vec<String>, Error> {
    let path = format!("/apis/{}/{}", escape(group), escape(version));
    let list = get(client, &path).await?.unwrap_or_default();
    let names = items_at(&list, "/resources").filter_map(|it| it.get("name")?.as_str());
    Ok(names.map(str::to_owned).collect())
}

/// The objects of a collection that have this name, as the API server's cache has them.
pub(crate) async fn metadata_of_all_named(
    client: &Client,
    collection: &str,
    name: &str,
) -> Result<Vec<ObjectMeta>, Error> {
    #[derive(Deserialize)]
    struct List {
        items: Option<Vec<Item>>,
    }
    #[derive(Deserialize)]
    struct Item {
        metadata: ObjectMeta,
    }

    let name = escape(name);
    let url = format!("{collection}?resourceVersion=0&fieldSelector=metadata.name%3D{name}");
    let call = Call {
        accept: METADATA_ONLY,
        ..Call::get(&url)
    };
    // The first list of a custom kind starts that cache, and gets a 429.
    let retry = Retry::new(SERVER, DEFAULT_TIMEOUT);
    let List { items } = read(retry.run(|| call.attempt(client)).await?)?;
    Ok(items.into_iter().flatten().map(|it| it.metadata).collect())
}

/// Succeeds too if there is no such object.
pub(crate) async fn delete(client: &Client, path: &str) -> Result<(), Error> {
    let call = Call {
        method: Method::DELETE,
        ..Call::get(path)
    };
    match send(client, call).await {
        Err(error) if error.http_status() != Some(404) => Err(error),
        _ => Ok(()),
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
    read(call.once(client, DEFAULT_TIMEOUT).await?)
}

fn read<T: DeserializeOwned>(reply: Reply) -> Result<T, Error> {
    match reply {
        // Here it matters which role is missing, or which policy has spoken.
        Reply::Refused(status, message) if status == 403 => {
            let message = format!("{SERVER} answered {status}: {}", quote(&message));
            Err(Error::invalid(message).with_http_status(403))
        }
        Reply::Refused(status, message) => Err(refusal(status, &message)),
        reply => parse(&reply.body()?),
    }
}
