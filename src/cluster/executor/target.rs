//! The requests that the executor makes about one object.

use std::time::Duration;

use http::{Method, Request, header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Stop;
use crate::Error;
use crate::action::{Action, Execution, Operation, Plan, Reason, Refusal};
use crate::catalog::Catalog;
use crate::cluster::retry::root_cause;
use crate::policy::{CANARY, KindPolicy};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

/// What a name may not hold unescaped in a URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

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
enum Reply {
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
        let escaped = |name| utf8_percent_encode(name, RESERVED);
        let scope = namespace
            .map(|name| format!("/namespaces/{}", escaped(name)))
            .unwrap_or_default();
        let url = format!(
            "{}{scope}/{}/{}",
            api_root(action),
            action.plural(),
            escaped(name)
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
        let (action, target) = (super::granted(catalog, plan.action())?, plan.target());
        Self::new(client, catalog, action, target.namespace(), target.name())
    }

    /// Whether the action's kind lives in namespaces. The pack may not know.
    pub(super) async fn is_namespaced(&self) -> Result<bool, Stop> {
        let resources = match self.get(api_root(self.action)).await? {
            Reply::Done(mut list) => list
                .get_mut("resources")
                .map(Value::take)
                .unwrap_or_default(),
            Reply::Denied(why) => return Err(Error::retry(why).into()),
            Reply::Conflict | Reply::NotFound => Value::Null,
        };
        let plural = self.action.plural();
        let mut resources = resources.as_array().into_iter().flatten();
        let found =
            resources.find(|resource| resource.get("name").is_some_and(|name| name == plural));
        found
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
        let object = match self.get(self.url.clone()).await? {
            Reply::Done(object) => object,
            Reply::Denied(why) => return Err(Error::retry(why).with_hint(ROLES_HINT).into()),
            Reply::Conflict | Reply::NotFound => return Err(self.not_found()),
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

    /// Proves that the policy for exactly these grants binds this client, by being denied by it.
    pub(super) async fn prove_policy(
        &self,
        execution: &Execution,
        revision: &Revision,
    ) -> Result<(), Stop> {
        if execution.allow_unenforced {
            return Ok(());
        }
        let (group, plural) = (self.action.resource().group(), self.action.plural());
        let mark = KindPolicy::new(self.catalog, execution, group, plural)?.mark();
        let canary = json!({"metadata": {"annotations": {CANARY: revision.resource_version}}});
        let url = format!("{}?dryRun=All", self.url);
        let why = match self
            .send(Method::PATCH, url, "application/merge-patch+json", &canary)
            .await?
        {
            Reply::Denied(why) if why.contains(&mark) => return Ok(()),
            Reply::Denied(why) => {
                format!("a forbidden dry run was denied, but without {mark}: {why}")
            }
            Reply::Done(_) => {
                "a forbidden dry run was admitted, so no policy binds this account".into()
            }
            Reply::Conflict => return Err(Error::retry("the canary met a conflict").into()),
            Reply::NotFound => return Err(self.not_found()),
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
        match self
            .send(Method::PATCH, url, "application/json-patch+json", &patch)
            .await?
        {
            Reply::Done(object) => Ok(Some(object)),
            Reply::Conflict => Ok(None),
            Reply::NotFound => Err(self.not_found()),
            Reply::Denied(why) => Err(self.refuse(Reason::Rejected, why)),
        }
    }

    pub(super) fn refuse(&self, reason: Reason, message: impl Into<String>) -> Stop {
        Refusal::new(self.action.id(), reason, message)
            .map_text(|text| self.redact(text))
            .into()
    }

    pub(super) fn redact(&self, text: &str) -> String {
        const MAX_MESSAGE_BYTES: usize = 1024;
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

    async fn get(&self, url: String) -> Result<Reply, Error> {
        self.send(Method::GET, url, "application/json", &Value::Null)
            .await
    }

    async fn send(
        &self,
        method: Method,
        url: String,
        content_type: &str,
        body: &Value,
    ) -> Result<Reply, Error> {
        let body = if body.is_null() {
            Vec::new()
        } else {
            body.to_string().into_bytes()
        };
        let request = Request::builder()
            .method(method)
            .uri(url)
            .header(header::CONTENT_TYPE, content_type);
        let request = request
            .body(body)
            .map_err(|why| Error::invalid(format!("the target's name: {why}")))?;
        let why = match tokio::time::timeout(REQUEST_TIMEOUT, self.client.request(request)).await {
            Ok(Ok(object)) => return Ok(Reply::Done(object)),
            Ok(Err(kube::Error::Api(status))) => match status.code {
                404 => return Ok(Reply::NotFound),
                409 => return Ok(Reply::Conflict),
                400 | 403 | 413 | 415 | 422 => {
                    return Ok(Reply::Denied(self.redact(&status.message)));
                }
                code => format!("{code} {}", status.message),
            },
            Ok(Err(error)) => root_cause(&error),
            Err(_) => format!("no answer in {} seconds", REQUEST_TIMEOUT.as_secs()),
        };
        Err(Error::retry(self.redact(&why)).context("the API server"))
    }
}

const ROLES_HINT: &str = "apply the output of `celpack rbac`";

fn api_root(action: &Action) -> String {
    let prefix = if action.resource().group().is_empty() {
        "api"
    } else {
        "apis"
    };
    format!("/{prefix}/{}", action.resource().api_version())
}

pub(super) fn managed_fields(object: &Value) -> impl Iterator<Item = &Value> {
    object
        .pointer("/metadata/managedFields")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
}
