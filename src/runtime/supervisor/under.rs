//! What is open under one object, and the Condition that says so.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, ObjectMeta, Time};
use k8s_openapi::jiff::Timestamp;

use super::Waiting;
use super::events::inert;
use super::observer::Open;
use super::view::{Blind, Node, View};
use crate::engine::report::{Finding, Severity};

/// Starts every message. The `conditions` pack knows celpack's own conditions by it, and so does
/// not keep a finding open on the strength of what was written from that finding.
const MARK: &str = "celpack: ";

const MAX_MESSAGE_BYTES: usize = 1024;

/// The findings on one object and on all that it owns, at one moment.
#[derive(Clone, Debug)]
pub struct Under {
    node: Option<Arc<Node>>,
    blind: Option<Blind>,
    generation: Option<i64>,
}

impl Under {
    pub(super) fn new(view: &View, object: &ObjectMeta) -> Self {
        let node = object.uid.as_ref().and_then(|uid| view.nodes.get(uid));
        Self {
            node: node.cloned(),
            blind: view.blindness.at(object.namespace.as_deref()),
            generation: object.generation,
        }
    }

    /// The findings: roots before their symptoms, and then worst first.
    ///
    /// One that is remembered from before a restart, and whose rule cannot run now, has no evidence
    /// and no diagnoses.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.open().map(|open| &open.finding)
    }

    /// Their plans that wait for approval.
    pub fn waiting(&self) -> &[Waiting] {
        self.node.as_ref().map_or(&[], |node| &node.waiting)
    }

    /// Why there may be more than [`findings`](Self::findings) gives.
    pub fn blind_spot(&self) -> Option<&str> {
        self.blind.as_ref().map(|blind| blind.message.as_str())
    }

    /// A condition of the given type, for which `True` is healthy.
    ///
    /// It is `False` while a finding of warning or worse is open, with that finding's cause as its
    /// reason. It is `Unknown` when celpack cannot see. `previous` are the conditions of the last
    /// status, from which it keeps the time of the last transition; an `Option` will do.
    pub fn condition<'c>(
        &self,
        type_: &str,
        previous: impl IntoIterator<Item = &'c Condition>,
    ) -> Condition {
        let (status, reason, message) = self.verdict();
        let mut previous = previous.into_iter();
        let unchanged = previous.find(|it| it.type_ == type_ && it.status == status);
        // The server keeps whole seconds, and the condition should equal what is read back.
        let now = || Time(Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default());
        Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: inert(&format!("{MARK}{message}"), MAX_MESSAGE_BYTES),
            observed_generation: self.generation,
            last_transition_time: unchanged.map_or_else(now, |it| it.last_transition_time.clone()),
        }
    }

    /// Evidence is left out, so that a count of restarts does not rewrite a status.
    fn verdict(&self) -> (&str, &str, String) {
        let is_grave = |open: &&Open| open.finding.severity() >= Severity::Warning;
        let grave = Vec::from_iter(self.open().filter(is_grave));
        let worst = grave.iter().find(|open| open.is_confirmed());
        match (&self.blind, worst, grave.first()) {
            (Some(blind), _, _) if blind.is_total || worst.is_none() => {
                ("Unknown", blind.reason, blind.message.clone())
            }
            (_, Some(Open { finding, .. }), _) => {
                let mut message = format!("{}: {}", finding.object(), finding.summary());
                let diagnosis = finding.diagnoses().first();
                message.extend(diagnosis.map(|it| format!(" {}", it.summary())));
                if grave.len() > 1 {
                    message = format!("{message} ({} findings in all)", grave.len());
                }
                let reason = diagnosis.map_or(finding.reason(), |it| it.cause());
                ("False", reason, message)
            }
            (_, None, Some(Open { finding, .. })) => {
                let (object, reason) = (finding.object(), finding.reason());
                let message = format!("{object} had {reason}, and its rule cannot run now");
                ("Unknown", "Unconfirmed", message)
            }
            (_, None, None) => ("True", "NoFindings", "nothing is wrong".to_owned()),
        }
    }

    fn open(&self) -> impl Iterator<Item = &Open> {
        self.node
            .iter()
            .flat_map(|node| &node.open)
            .map(Arc::as_ref)
    }
}
