//! Who has approved which plan.
//!
//! Approvals have a ConfigMap of their own, so the right to give one is no right to touch the
//! brakes' state. Each entry maps a ticket to a name, which an admission policy pins to the writer's.

use std::collections::BTreeMap;
use std::time::SystemTime;

use futures_util::future::{BoxFuture, ready};
use kube::Client;
use serde_json::{Value, json};

use super::Waiting;
use super::queue::Queue;
use super::storage::{ConfigMaps, config_map_path};
use crate::engine::policy::{APPROVALS, FALSE_APPROVER};
use crate::load::config::Handle;
use crate::runtime::cluster::http::namespace_path;
use crate::runtime::cluster::request::{self, Write};
use crate::{Error, ErrorKind};

/// A source of approvals. `()` has none.
pub trait Approvals: Send + Sync {
    /// Who has approved each of the `waiting` plans, by its [ticket](Waiting::ticket).
    ///
    /// It is asked every few seconds while plans wait, and once more when none does. The names go
    /// into the audit record as they are.
    fn approvers<'a>(
        &'a self,
        waiting: &'a [Waiting],
    ) -> BoxFuture<'a, Result<BTreeMap<String, String>, Error>>;

    /// Fails if nothing keeps an approver from giving a false name. It counts towards the gauge
    /// `celpack_policy_enforced`.
    fn check(&self) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(ready(Ok(())))
    }
}

impl Approvals for () {
    fn approvers<'a>(
        &'a self,
        _: &'a [Waiting],
    ) -> BoxFuture<'a, Result<BTreeMap<String, String>, Error>> {
        Box::pin(ready(Ok(BTreeMap::new())))
    }
}

/// The queue and the approvals of the supervisor in one namespace.
pub struct Desk {
    client: Client,
    namespace: String,
    /// The supervisor's config, which may waive the policy.
    handle: Option<Handle>,
}

impl Desk {
    /// No request is made yet.
    pub fn new(client: &Client, namespace: &str) -> Self {
        Self {
            client: client.clone(),
            namespace: namespace.to_owned(),
            handle: None,
        }
    }

    pub(super) fn following(self, handle: Handle) -> Self {
        let handle = Some(handle);
        Self { handle, ..self }
    }

    /// The plans that wait, oldest first.
    pub async fn waiting(&self) -> Result<Vec<Waiting>, Error> {
        let (mut queue, now) = (self.queue().await?, SystemTime::now());
        queue.remove_if(|waiting| waiting.expires_at() <= now);
        Ok(queue.plans().to_vec())
    }

    /// Approves a plan, under the name that the API server knows the client by.
    pub async fn approve(&self, id: &str) -> Result<Waiting, Error> {
        let (mut queue, now) = (self.queue().await?, SystemTime::now());
        let ticket = queue.find(id, now)?.ticket();
        let path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
        let review = request::write(&self.client, Write::Create, path, &json!({})).await?;
        let name = review.pointer("/status/userInfo/username");
        let name = name.and_then(Value::as_str);
        let name = name.ok_or_else(|| Error::retry("the API server does not say who you are"))?;

        let approval = BTreeMap::from([(ticket, name.to_owned())]);
        let written = self.merge(&json!(approval), Write::Merge).await;
        written.map_err(|error| error.context("cannot approve"))?;
        queue.set_approvers(&approval);
        queue.find(id, now).cloned()
    }

    /// Proves that the policy pins names, by being denied a false one in a dry run.
    pub async fn prove_policy(&self) -> Result<(), Error> {
        match self.merge(&json!({"canary": ""}), Write::DryMerge).await {
            Err(error) if error.message().contains(FALSE_APPROVER) => Ok(()),
            Err(error) => Err(Error::retry(error.message())),
            Ok(()) => Err(Error::invalid("no policy pins the names of approvers")
                .with_hint("apply the output of `celpack policy`")),
        }
    }

    async fn queue(&self) -> Result<Queue, Error> {
        namespace_path(&self.namespace)?;
        let storage = ConfigMaps::new(&self.client, &self.namespace, "");
        let stored = super::Storage::load(&storage, super::queue::NAME).await?;
        let stored = stored.ok_or_else(|| {
            let namespace = &self.namespace;
            Error::invalid(format!("no supervisor has acted from `{namespace}`"))
                .with_hint("--namespace is that of `celpack run`, which needs an acting account")
        })?;
        let unreadable = |error| super::storage::unreadable(super::queue::NAME, error);
        serde_json::from_slice(&stored).map_err(unreadable)
    }

    async fn merge(&self, data: &Value, how: Write) -> Result<(), Error> {
        let (path, patch) = (self.path(), json!({"data": data}));
        request::write(&self.client, how, &path, &patch).await?;
        Ok(())
    }

    /// The approvals. It makes their ConfigMap, so that an approver needs no right to.
    async fn read(&self) -> Result<BTreeMap<String, String>, Error> {
        let Some(mut map) = request::get(&self.client, &self.path()).await? else {
            let map =
                json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": APPROVALS}});
            request::write(&self.client, Write::Apply, &self.path(), &map).await?;
            return Ok(BTreeMap::new());
        };
        let data = map.get_mut("data").map(Value::take).unwrap_or_default();
        Ok(serde_json::from_value(data).unwrap_or_default())
    }

    /// Whether the names may be believed.
    async fn are_names_pinned(&self) -> Result<bool, Error> {
        let snapshot = self.handle.as_ref().map(Handle::snapshot);
        if snapshot.is_some_and(|it| it.config().execution().allow_unenforced) {
            return Ok(true);
        }
        match self.prove_policy().await {
            Err(error) if error.kind() == ErrorKind::Invalid => {
                tracing::warn!(%error, "discarding the approvals");
                Ok(false)
            }
            proof => proof.map(|()| true),
        }
    }

    fn path(&self) -> String {
        config_map_path(&self.namespace, APPROVALS)
    }
}

impl Approvals for Desk {
    fn approvers<'a>(
        &'a self,
        waiting: &'a [Waiting],
    ) -> BoxFuture<'a, Result<BTreeMap<String, String>, Error>> {
        Box::pin(async move {
            let mut approvers = self.read().await?;
            // One that anybody could have forged is removed, or a later policy would vouch for it.
            let are_pinned = approvers.is_empty() || self.are_names_pinned().await?;
            let tickets = Vec::from_iter(waiting.iter().map(Waiting::ticket));
            let void =
                approvers.extract_if(.., |ticket, _| !are_pinned || !tickets.contains(ticket));
            let void = serde_json::Map::from_iter(void.map(|(ticket, _)| (ticket, Value::Null)));
            if !void.is_empty() {
                self.merge(&void.into(), Write::Merge).await?;
            }
            Ok(approvers)
        })
    }

    fn check(&self) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(async {
            self.read().await?;
            self.prove_policy().await
        })
    }
}
