//! One thing that is wrong, and why.

use std::sync::Arc;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::leads::{DiagnosisLeads, Leads, pack_of};
use super::{Evidence, Guidance, ObjectRef, Severity, Silence};
use crate::base::structural;
use crate::base::time::Moment;
use crate::engine::action::{Plan, Reason, Refusal};

/// A detection that holds for one object, or for one item of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The same for as long as the rule, the object and the key are.
    pub(crate) id: String,
    pub(crate) rule: String,
    pub(crate) reason: Arc<str>,
    pub(crate) severity: Severity,
    pub(crate) summary: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) advice: Option<Arc<str>>,
    pub(crate) object: ObjectRef,
    /// The object's controller, or that one's own where it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) owner: Option<ObjectRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) key: Option<String>,
    #[schemars(schema_with = "structural::any_map")]
    pub(crate) evidence: Evidence,
    pub(crate) pack_digest: Arc<str>,
    pub(crate) diagnoses: Vec<Diagnosis>,
    /// For a pending finding, when its `for` runs out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) due_at: Option<Moment>,
    /// The ids of the findings that this one follows from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) symptom_of: Vec<String>,
    #[serde(flatten)]
    pub(crate) guidance: Guidance,
    /// For a finding that a watcher has resolved, why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ended: Option<Ending>,
    /// For a silenced finding, why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) silence: Option<Silence>,
    #[serde(skip)]
    pub(crate) leads: Leads,
}

/// Why a finding ended. Only [`Cleared`](Self::Cleared) says that the object has recovered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Ending {
    /// Its rule no longer holds.
    Cleared,
    /// Its object has been deleted.
    ObjectGone,
    /// Its rule is disabled, or its pack has been removed, revoked or made inactive.
    RuleGone,
    /// Its namespace has been excluded, or it was a root outside the scope that nothing names now.
    OutOfScope,
    /// Its rule is a `fallback`, and another rule now speaks for the object.
    Yielded,
    /// It has been silenced.
    Silenced,
}

impl Finding {
    /// Stays the same across passes, restarts and reloads, while the rule, object and key do.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The detection, as `pack/name`.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// One CamelCase word, fit for an Event's `reason`.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The pack's fixed text.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// What the pack advises, whatever the cause.
    pub fn advice(&self) -> Option<&str> {
        self.advice.as_deref()
    }

    /// The object that the rule looked at.
    pub fn object(&self) -> &ObjectRef {
        &self.object
    }

    /// The object's controller. For a Pod, it is the Deployment or CronJob where that is known.
    pub fn owner(&self) -> Option<&ObjectRef> {
        self.owner.as_ref()
    }

    /// Which item, for a rule with `forEach`.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The values that the rule gives as evidence, by name.
    pub fn evidence(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.evidence.iter()
    }

    /// The content digest of the rule's pack.
    pub fn pack_digest(&self) -> &str {
        &self.pack_digest
    }

    /// The causes that hold. Those of a pending finding have no plan.
    pub fn diagnoses(&self) -> &[Diagnosis] {
        &self.diagnoses
    }

    /// For a pending finding, when its `for` runs out.
    pub fn due_at(&self) -> Option<SystemTime> {
        self.due_at.map(|moment| moment.0)
    }

    /// The ids of the findings that this one follows from, through `symptomOf` or a culprit.
    pub fn symptom_of(&self) -> impl Iterator<Item = &str> {
        self.symptom_of.iter().map(String::as_str)
    }

    /// The detection's runbook, labels and commands.
    pub fn guidance(&self) -> &Guidance {
        &self.guidance
    }

    /// For a finding that a watcher has resolved, why.
    pub fn ended(&self) -> Option<Ending> {
        self.ended
    }

    /// For one of a report's [`silenced`](super::Report::silenced) findings, why it is.
    pub fn silence(&self) -> Option<&Silence> {
        self.silence.as_ref()
    }

    /// When its silence ends, or else when its `for` runs out.
    pub(crate) fn next_change(&self) -> Option<Moment> {
        match &self.silence {
            Some(silence) => silence.until,
            None => self.due_at.or(self.leads.early_until),
        }
    }

    /// Its object, its owner and its culprits.
    pub(crate) fn concerns(&self) -> impl Iterator<Item = &ObjectRef> {
        let culprits = self.diagnoses.iter().filter_map(Diagnosis::culprit);
        culprits.chain(&self.owner).chain([&self.object])
    }

    /// The objects that its links name, each with the rule whose `symptomOf` does. A culprit has none.
    pub(crate) fn named(&self) -> impl Iterator<Item = (&ObjectRef, Option<&str>)> {
        let of_diagnoses = self.diagnoses.iter().map(|it| (&it.leads.link, it.rule()));
        let links = of_diagnoses.chain([(&self.leads.link, self.rule())]);
        let roots = links.flat_map(|(link, rule)| {
            link.iter()
                .flat_map(|it| &it.objects)
                .map(move |it| (it, Some(rule)))
        });
        let culprits = self
            .diagnoses
            .iter()
            .filter_map(Diagnosis::followed_culprit);
        roots.chain(culprits.map(|it| (it, None)))
    }

    pub(crate) fn withhold_plans(&mut self, why: &str) {
        for diagnosis in &mut self.diagnoses {
            diagnosis.withhold_plan(why);
        }
    }

    pub(super) fn has_links(&self) -> bool {
        !self.leads.undecided_links.is_empty() || self.named().next().is_some()
    }

    pub(super) fn is_trusted_by(&self, pack: &str) -> bool {
        self.leads.is_builtin || pack_of(&self.rule) == pack
    }

    /// Takes the namespace from each other object that it names, if that one is cluster-scoped.
    pub(crate) fn rescope(&mut self, is_cluster_scoped: impl Fn(&ObjectRef) -> bool) {
        let of_diagnoses = self.diagnoses.iter_mut().flat_map(|it| {
            it.leads
                .link
                .iter_mut()
                .flat_map(|link| &mut link.objects)
                .chain(&mut it.culprit)
        });
        let own = self
            .leads
            .link
            .iter_mut()
            .flat_map(|link| &mut link.objects);
        for other in own.chain(&mut self.owner).chain(of_diagnoses) {
            if other.namespace().is_some() && is_cluster_scoped(other) {
                *other = other.without_namespace();
            }
        }
    }

    /// What is to blame: the first culprit, else the owner, else the object.
    pub(super) fn subject(&self) -> &ObjectRef {
        let culprit = self.diagnoses.iter().find_map(Diagnosis::culprit);
        culprit.or(self.owner()).unwrap_or(&self.object)
    }
}

/// A cause of a [`Finding`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub(crate) rule: String,
    pub(crate) cause: Arc<str>,
    pub(crate) summary: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) advice: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) culprit: Option<ObjectRef>,
    #[schemars(schema_with = "structural::any_map")]
    pub(crate) evidence: Evidence,
    #[serde(flatten)]
    pub(crate) guidance: Guidance,
    #[serde(flatten)]
    pub(crate) proposal: Option<Proposal>,
    /// What was proposed, even if it was then refused, for a pack's tests to compare.
    #[serde(skip)]
    pub(crate) params: Option<Value>,
    #[serde(skip)]
    pub(crate) leads: DiagnosisLeads,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Proposal {
    Plan(Box<Plan>),
    Refused(Refusal),
}

impl Diagnosis {
    /// The diagnosis, as `pack/name`.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// One CamelCase word.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The pack's fixed text.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// What the pack advises a person to do.
    pub fn advice(&self) -> Option<&str> {
        self.advice.as_deref()
    }

    /// The object to blame.
    pub fn culprit(&self) -> Option<&ObjectRef> {
        self.culprit.as_ref()
    }

    /// The values that the rule gives as evidence, by name.
    pub fn evidence(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.evidence.iter()
    }

    /// The diagnosis's runbook, labels and commands.
    pub fn guidance(&self) -> &Guidance {
        &self.guidance
    }

    pub(super) fn followed_culprit(&self) -> Option<&ObjectRef> {
        self.culprit().filter(|_| self.leads.follows_culprit)
    }

    pub(crate) fn withhold_plan(&mut self, why: &str) {
        if let Some(plan) = self.plan() {
            let refusal = Refusal::new(plan.action(), Reason::Withheld, why);
            self.proposal = Some(Proposal::Refused(refusal));
        }
    }

    /// The bounded change that would remove the cause.
    pub fn plan(&self) -> Option<&Plan> {
        match &self.proposal {
            Some(Proposal::Plan(plan)) => Some(plan),
            _ => None,
        }
    }

    /// Why the plan that the rule proposes was withheld.
    pub fn refused(&self) -> Option<&Refusal> {
        match &self.proposal {
            Some(Proposal::Refused(refusal)) => Some(refusal),
            _ => None,
        }
    }
}
