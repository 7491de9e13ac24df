//! Where the supervisor's state outlives the process.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::{BoxFuture, ready};
use kube::Client;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::Error;
use crate::runtime::cluster::request::{self, Write};

/// The executor's state, where and as the released reference operator stored it.
pub(super) const ACTIONS: &str = "celpack-actions";

/// Keeps a few named values of up to 1 MiB each.
///
/// All replicas must see the same values. The supervisor saves what it means to do before each
/// change, and does not make the change if that fails.
pub trait Storage: Send + Sync {
    /// The value that was last saved under `name`, which is a DNS label.
    fn load<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Option<Vec<u8>>, Error>>;

    /// Replaces a value, whole or not at all, and returns once it is durable.
    ///
    /// If somebody else has saved it since this replica last loaded or saved it, fail with the
    /// [HTTP status](Error::with_http_status) 409. That keeps a leader which has been deposed, and
    /// has not noticed yet, from acting.
    fn save<'a>(&'a self, name: &'a str, value: Vec<u8>) -> BoxFuture<'a, Result<(), Error>>;
}

impl dyn Storage + '_ {
    /// The only error that is not worth another try is a value that cannot be understood.
    pub(super) async fn load_bytes(&self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        let failed = |error| Error::retry(format!("cannot load {name}: {error}"));
        self.load(name).await.map_err(failed)
    }

    pub(super) async fn load_json<T: DeserializeOwned + Default>(
        &self,
        name: &str,
    ) -> Result<T, Error> {
        match self.load_bytes(name).await? {
            Some(json) => serde_json::from_slice(&json).map_err(|error| unreadable(name, error)),
            None => Ok(T::default()),
        }
    }

    pub(super) async fn save_json(&self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        let json = serde_json::to_vec(value).map_err(|error| unreadable(name, error))?;
        self.save_bytes(name, json).await
    }

    pub(super) async fn save_bytes(&self, name: &str, value: Vec<u8>) -> Result<(), Error> {
        self.save(name, value).await.map_err(|error| {
            let failed = Error::retry(format!("cannot save {name}: {error}"));
            match error.http_status() {
                Some(status) => failed.with_http_status(status),
                None => failed,
            }
        })
    }
}

pub(super) fn unreadable(name: &str, error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot read the stored {name}: {error}"))
}

/// Fails if `error` says that the stored state is no longer ours, and otherwise only logs it.
pub(super) fn tolerate(error: Error, what: &str) -> Result<(), Error> {
    if error.http_status() == Some(409) {
        return Err(error);
    }
    tracing::warn!(%error, "{what}");
    Ok(())
}

/// Keeps nothing.
pub(super) struct Nowhere;

impl Storage for Nowhere {
    fn load<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<Option<Vec<u8>>, Error>> {
        Box::pin(ready(Ok(None)))
    }

    fn save<'a>(&'a self, _: &'a str, _: Vec<u8>) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(ready(Ok(())))
    }
}

/// One ConfigMap for each value, written only over the version that was last seen.
pub(super) struct ConfigMaps {
    client: Client,
    namespace: String,
    replica: String,
    versions: Mutex<HashMap<String, Value>>,
}

impl ConfigMaps {
    /// No ConfigMap has this version, and one that does not exist yet is created whatever is given.
    const ABSENT: &str = "1";

    pub(super) fn new(client: &Client, namespace: &str, replica: &str) -> Self {
        Self {
            client: client.clone(),
            namespace: namespace.to_owned(),
            replica: replica.to_owned(),
            versions: Mutex::default(),
        }
    }

    async fn note_version(&self, name: &str, map: &Value) {
        let version = map.pointer("/metadata/resourceVersion").cloned();
        let mut versions = self.versions.lock().await;
        versions.extend(version.map(|version| (name.to_owned(), version)));
    }
}

impl Storage for ConfigMaps {
    fn load<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Option<Vec<u8>>, Error>> {
        Box::pin(async move {
            let path = config_map_path(&self.namespace, name);
            let map = request::get(&self.client, &path).await?.unwrap_or_default();
            self.note_version(name, &map).await;
            let text = |pointer| map.pointer(pointer).and_then(Value::as_str);
            match text("/binaryData/state.json.gz").map(|it| STANDARD.decode(it)) {
                Some(bytes) => bytes.map(Some).map_err(|error| unreadable(name, error)),
                None => Ok(text("/data/state.json").map(Vec::from)),
            }
        })
    }

    fn save<'a>(&'a self, name: &'a str, value: Vec<u8>) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            let (field, content) = match String::from_utf8(value) {
                Ok(text) => ("data", json!({"state.json": text})),
                Err(binary) => {
                    let encoded = STANDARD.encode(binary.as_bytes());
                    ("binaryData", json!({"state.json.gz": encoded}))
                }
            };
            let version = self.versions.lock().await.get(name).cloned();
            let metadata = json!({
                "name": name,
                "resourceVersion": version.unwrap_or(Self::ABSENT.into()),
                // So that even the same value gets a new version from a new leader.
                "annotations": {"celpack.dev/written-by": self.replica},
            });
            let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, field: content});
            let path = config_map_path(&self.namespace, name);
            let written = request::write(&self.client, Write::Apply, &path, &map).await?;
            self.note_version(name, &written).await;
            Ok(())
        })
    }
}

pub(super) fn config_map_path(namespace: &str, name: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/configmaps/{name}")
}
