//! The requests that the executor makes about one object.

use std::time::Duration;

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Stop;
use crate::Error;
use crate::base::json::{items_at, text_at};
use crate::engine::action::{Action, Execution, Operation, Plan, Reason, Refusal};
use crate::engine::catalog::Catalog;
use crate::engine::policy::{CANARY, KindPolicy};
use crate::engine::rule::MAX_MESSAGE_BYTES;
use crate::runtime::cluster::http::{Call, Reply, SERVER, escape, parse, root};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

const ROLES_HINT: &str = "apply the output of `celpack rbac`";

/// One object, as the subject of one action.
pub(super) struct Target<'a> {
    client: kube::Client,
    catalog: &'a Catalog,
    pub(super) action: &'a Action,
    url: String,
}

/// One state of an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Revision {
    pub(super) uid: String,
    pub(super) resource_version: String,
    pub(super) generation: Option<i64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    DryRun,
    Write,
}

/// What the server said, when that leaves no doubt about what it did.
enum Response {
    Done(Value),
    Conflict,
    NotFound,
    Denied(String),
}

impl<'a> Target<'a> {
    pub(super) fn new(
        client: &kube::Client,
        catalog: &'a Catalog,
        action: &'a Action,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Self, Refusal> {
        if [Some(name), namespace]
            .iter()
            .flatten()
            .any(|name| matches!(*name, "" | "." | ".."))
        {
            return Err(Refusal::new(
                action.id(),
                Reason::NoTarget,
                "the target has no valid name",
            ));
        }
        let scope = namespace
            .map(|name| format!("/namespaces/{}", escape(name)))
            .unwrap_or_default();
        let url = format!(
            "{}{scope}/{}/{}",
            root(&action.resource().api_version()),
            action.plural(),
            escape(name)
        );
        Ok(Self {
            client: client.clone(),
            catalog,
            action,
            url,
        })
    }

    /// The target of a plan, under the grants of today.
    pub(super) fn of(
        client: &kube::Client,
        catalog: &'a Catalog,
        plan: &Plan,
    ) -> Result<Self, Refusal> {
        let (action, target) = (catalog.action(plan.action())?, plan.target());
        Self::new(client, catalog, action, target.namespace(), target.name())
    }

    /// Whether the action's kind lives in namespaces. The pack may not know.
    pub(super) async fn is_namespaced(&self) -> Result<bool, Stop> {
        let root = root(&self.action.resource().api_version());
        let served = match self.send(Call::get(&root)).await? {
            Response::Done(served) => served,
            Response::Denied(why) => return Err(Error::retry(why).into()),
            Response::Conflict | Response::NotFound => Value::Null,
        };
        let plural = self.action.plural();
        items_at(&served, "/resources")
            .find(|resource| text_at(resource, "/name") == plural)
            .and_then(|resource| resource.get("namespaced")?.as_bool())
            .ok_or_else(|| {
                let message = format!(
                    "the cluster does not serve {} as `{plural}`",
                    self.action.resource()
                );
                self.refuse(Reason::NoTarget, message)
            })
    }

    /// The live object, which must be the one with `uid`, and must not be going away.
    pub(super) async fn read(&self, uid: Option<&str>) -> Result<(Value, Revision), Stop> {
        let object = match self.send(Call::get(&self.url)).await? {
            Response::Done(object) => object,
            Response::Denied(why) => {
                let error = Error::retry(why).with_http_status(403);
                return Err(error.with_hint(ROLES_HINT).into());
            }
            Response::Conflict | Response::NotFound => return Err(self.not_found()),
        };
        let revision = Revision::deserialize(object.get("metadata").unwrap_or(&Value::Null))
            .map_err(|_| {
                Error::retry("the API server sent an object with no uid or resourceVersion")
            })?;
        if uid.is_some_and(|uid| uid != revision.uid) {
            return Err(self.refuse(Reason::Stale, "another object has taken the target's name"));
        }
        if object
            .pointer("/metadata/deletionTimestamp")
            .is_some_and(|time| !time.is_null())
        {
            return Err(self.refuse(Reason::NoTarget, "the target is being deleted"));
        }
        Ok((object, revision))
    }

    /// Sends the canary, unless the admin has waived the policy.
    pub(super) async fn prove_policy(
        &self,
        execution: &Execution,
        revision: &Revision,
    ) -> Result<(), Stop> {
        if execution.allow_unenforced {
            return Ok(());
        }
        self.send_canary(execution, revision).await
    }

    /// Proves that the policy for exactly these grants binds this client, by being denied by it.
    pub(super) async fn send_canary(
        &self,
        execution: &Execution,
        revision: &Revision,
    ) -> Result<(), Stop> {
        let (group, plural) = (self.action.resource().group(), self.action.plural());
        let mark = KindPolicy::new(self.catalog, execution, group, plural)?.mark();
        let canary = json!({"metadata": {"annotations": {CANARY: revision.resource_version}}});
        let url = format!("{}?dryRun=All", self.url);
        let call = Call::write(Method::PATCH, &url, "application/merge-patch+json", &canary);
        let why = match self.send(call).await? {
            Response::Denied(why) if why.contains(&mark) => return Ok(()),
            Response::Denied(why) => {
                format!("a forbidden dry run was denied, but without {mark}: {why}")
            }
            Response::Done(_) => {
                "a forbidden dry run was admitted, so no policy binds this account".into()
            }
            Response::Conflict => return Err(Error::retry("the canary met a conflict").into()),
            Response::NotFound => return Err(self.not_found()),
        };
        let message = format!(
            "{why}; apply the output of `celpack policy` and `celpack rbac`, and act as that account"
        );
        Err(self.refuse(Reason::Unenforced, message))
    }

    /// The patched object, or `None` if the target is no longer at the revision `guard`.
    ///
    /// After an error that is not a refusal, the patch may or may not have been written.
    pub(super) async fn patch(
        &self,
        plan: &Plan,
        operations: &[Operation],
        guard: &Revision,
        mode: Mode,
    ) -> Result<Option<Value>, Stop> {
        // `replace` makes a stale revision a 409. A failed `test` is a 422 that names no cause.
        let guards = [
            ("resourceVersion", &guard.resource_version),
            ("uid", &guard.uid),
        ]
        .map(|(field, value)| Operation::Replace {
            path: format!("/metadata/{field}"),
            value: json!(value),
        });
        let patch = json!([&guards, operations].concat());
        let dry_run = if mode == Mode::DryRun {
            "&dryRun=All"
        } else {
            ""
        };
        let manager = super::cooldown::field_manager(plan);
        let url = format!(
            "{}?fieldManager={manager}&fieldValidation=Strict{dry_run}",
            self.url
        );
        let call = Call::write(Method::PATCH, &url, "application/json-patch+json", &patch);
        match self.send(call).await? {
            Response::Done(object) => Ok(Some(object)),
            Response::Conflict => Ok(None),
            Response::NotFound => Err(self.not_found()),
            Response::Denied(why) => Err(self.refuse(Reason::Rejected, why)),
        }
    }

    pub(super) fn refuse(&self, reason: Reason, message: impl Into<String>) -> Stop {
        Refusal::new(self.action.id(), reason, message)
            .map_text(|text| self.redact(text))
            .into()
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.catalog
            .redactor()
            .redact_within(text, MAX_MESSAGE_BYTES)
    }

    fn not_found(&self) -> Stop {
        self.refuse(
            Reason::NoTarget,
            format!("there is nothing at {}", self.url),
        )
    }

    /// Every failure is worth another try: a change must outlast even a lapse of the credentials.
    async fn send(&self, call: Call<'_>) -> Result<Response, Error> {
        let failed = |error: Error| Error::retry(self.redact(error.message()));
        let reply = call.once(&self.client, REQUEST_TIMEOUT).await;
        let (status, message) = match reply.map_err(failed)? {
            Reply::Refused(status, message) => (status, self.redact(&message)),
            reply => {
                let object = reply.body().and_then(|body| parse(&body));
                return object.map(Response::Done).map_err(failed);
            }
        };
        let answered = format!("{SERVER} answered {status}");
        match status.as_u16() {
            404 => Ok(Response::NotFound),
            409 => Ok(Response::Conflict),
            400 | 403 | 413 | 415 | 422 if message.is_empty() => Ok(Response::Denied(answered)),
            400 | 403 | 413 | 415 | 422 => Ok(Response::Denied(message)),
            _ if message.is_empty() => Err(Error::retry(answered)),
            _ => Err(Error::retry(message).context(answered)),
        }
    }
}

pub(super) fn managed_fields(object: &Value) -> impl Iterator<Item = &Value> {
    items_at(object, "/metadata/managedFields")
}
