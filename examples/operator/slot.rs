//! One value that outlives the process, as JSON in a ConfigMap.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use celpack::cluster::executor::{State, Store};
use celpack::{Error, ErrorKind};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::PostParams;
use kube::{Api, Client};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use crate::Result;

const KEY: &str = "state.json";

/// Writes only over the version that it last saw. So a deposed leader that has not yet noticed
/// cannot undo its successor's writes, nor act, since the executor saves before each patch.
#[derive(Clone)]
pub(crate) struct Slot {
    api: Api<ConfigMap>,
    name: &'static str,
    latest: Arc<Mutex<ConfigMap>>,
    is_overtaken: Arc<AtomicBool>,
}

impl Slot {
    /// A value that cannot be read is an error, since starting afresh would forget running checks.
    pub(crate) async fn open<T: DeserializeOwned + Default>(
        client: Client,
        name: &'static str,
    ) -> Result<(Self, T)> {
        let api = Api::<ConfigMap>::default_namespaced(client);
        let map = api.get(name).await?;
        let text = map.data.as_ref().and_then(|data| data.get(KEY));
        let value = text.map(|text| serde_json::from_str(text)).transpose();
        let value = value.map_err(|error| format!("ConfigMap {name}: {error}"))?;
        let slot = Self {
            api,
            name,
            latest: Arc::new(Mutex::new(map)),
            is_overtaken: Arc::default(),
        };
        Ok((slot, value.unwrap_or_default()))
    }

    pub(crate) async fn write(&self, value: &impl Serialize) -> Result<()> {
        let mut latest = self.latest.lock().await;
        latest.data = Some([(KEY.to_owned(), serde_json::to_string(value)?)].into());
        let params = PostParams::default();
        let written = self.api.replace(self.name, &params, &latest).await;
        if matches!(&written, Err(kube::Error::Api(status)) if status.code == 409) {
            self.is_overtaken.store(true, Ordering::Relaxed);
        }
        *latest = written?;
        Ok(())
    }

    /// Fails once the stored value is not the one that we know. Only a restart mends that.
    pub(crate) fn check(&self) -> Result<()> {
        if self.is_overtaken.load(Ordering::Relaxed) {
            Err(format!("ConfigMap {} has changed under us", self.name).into())
        } else {
            Ok(())
        }
    }
}

impl Store for Slot {
    async fn save(&self, state: &State) -> Result<(), Error> {
        let written = self.write(state).await;
        written.map_err(|error| Error::new(ErrorKind::Retry, error.to_string()))
    }
}
