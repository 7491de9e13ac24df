//! Asks a plugin to explain a finding, or to pass it on.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::Serialize;
use serde_json::Value;

use super::client::Client;
use super::host::Plugin;
use super::validity::{Syntax, at_most, breach, required};
use super::wire::{self, notify_request};
use crate::Error;
use crate::engine::action::{Plan, Reason, Refusal};
use crate::engine::catalog::Catalog;
use crate::engine::query::Reader;
use crate::engine::report::Finding;
use crate::language::object::Object;

const MAX_DIAGNOSES: usize = 16;

/// A cause of a finding, in a plugin's words.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    cause: String,
    summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<String>,
    evidence: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<Plan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<Refusal>,
}

impl Diagnosis {
    /// One CamelCase word.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The cause, for a person.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// What the plugin advises a person to do.
    pub fn advice(&self) -> Option<&str> {
        self.advice.as_deref()
    }

    /// What the plugin gives as evidence, by name.
    pub fn evidence(&self) -> &BTreeMap<String, String> {
        &self.evidence
    }

    /// The granted action that the plugin proposed, planned within its bounds.
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref()
    }

    /// Why the plugin's proposal has no plan.
    pub fn refused(&self) -> Option<&Refusal> {
        self.refused.as_ref()
    }
}

/// What has become of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It is new.
    Opened,
    /// Its evidence or its diagnoses differ.
    Changed,
    /// It no longer holds.
    Resolved,
}

impl Plugin {
    /// Asks the plugin to explain `finding`, and plans what it proposes through `catalog`.
    ///
    /// The plugin sees `objects`, such as the finding's own and its owner, and can propose a change
    /// to no other. It is not asked, and there is no diagnosis, unless the admin set `diagnoses`.
    ///
    /// # Errors
    ///
    /// If the plugin gives no valid answer. A proposal that cannot be planned is no error: its
    /// diagnosis is [`refused`](Diagnosis::refused).
    pub async fn diagnose(
        &self,
        finding: &Finding,
        objects: &[Object],
        catalog: &Catalog,
        reader: &impl Reader,
        now: SystemTime,
    ) -> Result<Vec<Diagnosis>, Error> {
        let settings = self.settings()?;
        if !settings.diagnoses {
            return Ok(Vec::new());
        }
        let granted = |id: &String| catalog.actions().any(|action| action.id() == id);
        let actions = settings.proposes.iter().map(|id| id.to_string());
        let actions = actions.filter(granted).collect();
        let answers = self.with(async |client| {
            let resources = objects.iter().map(|it| client.scrubber.resource(it));
            let request = wire::DiagnoseRequest {
                finding: Some(client.finding(finding)),
                resources: resources.collect(),
                actions,
            };
            client.diagnose(request, objects).await
        });

        let mut diagnoses = Vec::new();
        for (mut diagnosis, proposal) in answers.await? {
            if let Some(it) = proposal {
                match catalog
                    .plan(&it.action, &it.target, &it.params, reader, now)
                    .await
                {
                    Ok(plan) => diagnosis.plan = Some(plan),
                    Err(refusal) => diagnosis.refused = Some(self.scrubber().refusal(refusal)),
                }
            }
            diagnoses.push(diagnosis);
        }
        Ok(diagnoses)
    }

    /// Tells the plugin of a change to `finding`, if the admin set `notifications`.
    ///
    /// `key` names this one notification, in the syntax of an operation's key.
    ///
    /// # Errors
    ///
    /// If the plugin did not accept it. Repeating it with the same key delivers it once.
    pub async fn notify(&self, key: &str, change: Change, finding: &Finding) -> Result<(), Error> {
        if !self.settings()?.notifications {
            return Ok(());
        }
        let change = match change {
            Change::Opened => notify_request::Change::Opened,
            Change::Changed => notify_request::Change::Changed,
            Change::Resolved => notify_request::Change::Resolved,
        };
        let notified = self.with(async |client| {
            Syntax::Key.check("key", key)?;
            let request = wire::NotifyRequest {
                key: key.to_owned(),
                change: change.into(),
                finding: Some(client.finding(finding)),
                dry_run: false,
            };
            Ok(client.call(request).await?)
        });
        notified.await.map(drop)
    }
}

/// An action that was offered, on an object that was shared. It is yet to be planned.
pub(super) struct Proposal {
    action: String,
    target: Object,
    params: Value,
}

impl Client {
    pub(super) async fn diagnose(
        &self,
        request: wire::DiagnoseRequest,
        objects: &[Object],
    ) -> Result<Vec<(Diagnosis, Option<Proposal>)>, Error> {
        let offered = request.actions.clone();
        let answers = self.call(request).await?.diagnoses;
        at_most(MAX_DIAGNOSES, "diagnoses", answers.len())?;

        let read = |answer: wire::Diagnosis| {
            Syntax::CamelCase
                .check("cause", &answer.cause)
                .map_err(breach)?;
            required("summary", &answer.summary)?;
            let proposal = answer
                .proposal
                .map(|it| self.read_proposal(it, &offered, objects));
            let (proposal, refused) = match proposal.transpose() {
                Ok(proposal) => (proposal, None),
                Err(refusal) => (None, Some(refusal)),
            };
            let diagnosis = Diagnosis {
                cause: self.scrubber.text(&answer.cause),
                summary: self.scrubber.text(&answer.summary),
                advice: Some(self.scrubber.text(&answer.advice)).filter(|it| !it.is_empty()),
                evidence: self.scrubber.map("evidence", answer.evidence)?,
                plan: None,
                refused,
            };
            Ok((diagnosis, proposal))
        };
        answers.into_iter().map(read).collect()
    }

    fn read_proposal(
        &self,
        proposal: wire::Proposal,
        offered: &[String],
        objects: &[Object],
    ) -> Result<Proposal, Refusal> {
        let refuse = |reason, why| Refusal::new(self.scrubber.text(&proposal.action), reason, why);
        if !offered.contains(&proposal.action) {
            return Err(refuse(
                Reason::NotGranted,
                "the plugin may not propose this action",
            ));
        }
        let Some(target) = objects.get(proposal.target as usize) else {
            return Err(refuse(
                Reason::NoTarget,
                "the target is none of the shared objects",
            ));
        };
        let Ok(params) = proposal.params_json.parse() else {
            return Err(refuse(Reason::Schema, "the parameters are not JSON"));
        };
        Ok(Proposal {
            action: proposal.action,
            target: target.clone(),
            params,
        })
    }

    fn finding(&self, finding: &Finding) -> wire::Finding {
        let redact = |text| self.scrubber.0.redact(text).into_owned();
        wire::Finding {
            rule: finding.rule().into(),
            reason: finding.reason().into(),
            severity: finding.severity().to_string(),
            summary: redact(finding.summary()),
            resource: Some(finding.object().into()),
            key: redact(finding.key().unwrap_or_default()),
            evidence_json: self
                .scrubber
                .json(serde_json::json!(finding.evidence))
                .to_string(),
        }
    }
}
