//! Findings and the fate of plans, as Kubernetes Events.
//!
//! kube's `Recorder` names an Event by the time. Here the name comes from what happened, so the
//! server refuses a second telling, as after a crash.

use kube::Client;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::Waiting;
use crate::base::retry::{Attempts, DEFAULT_TIMEOUT};
use crate::engine::report::{Ending, Finding, ObjectRef, Severity};
use crate::runtime::cluster::executor::{Outcome, Record};
use crate::runtime::cluster::http::escape;
use crate::runtime::cluster::request::{self, Write};
use crate::supply::files::Digest;
use crate::{ErrorKind, printable};

/// The API server's limits.
const MAX_NOTE_BYTES: usize = 1024;
const MAX_WORD_BYTES: usize = 128;

pub(super) struct Publisher {
    client: Client,
    replica: String,
}

/// What one Event says.
pub(super) struct Notice {
    object: ObjectRef,
    /// The rule or the action.
    source: String,
    reason: String,
    note: String,
    is_warning: bool,
    time: String,
}

impl Notice {
    pub(super) fn new(
        object: &ObjectRef,
        source: &str,
        reason: &str,
        note: String,
        is_warning: bool,
    ) -> Self {
        Self {
            object: object.clone(),
            source: source.to_owned(),
            reason: reason.to_owned(),
            note,
            is_warning,
            time: request::micro_time(),
        }
    }

    pub(super) fn opened(finding: &Finding) -> Self {
        let note = described(finding);
        let (object, is_warning) = (finding.object(), finding.severity() != Severity::Info);
        Self::new(object, finding.rule(), finding.reason(), note, is_warning)
    }

    pub(super) fn resolved(finding: &Finding) -> Self {
        // Losing sight of a fault is no recovery from it.
        let (reason, how) = match finding.ended() {
            None | Some(Ending::Cleared) => ("Resolved", "has ended"),
            Some(Ending::ObjectGone) => ("Resolved", "has ended with its object"),
            Some(Ending::RuleGone) => ("NoLongerWatched", "may go on, but its rule is gone"),
            Some(Ending::OutOfScope) => ("NoLongerWatched", "may go on, but is out of scope"),
            Some(Ending::Yielded) => ("NoLongerWatched", "may go on, under another rule"),
            Some(Ending::Silenced) => ("NoLongerWatched", "may go on, but is silenced"),
        };
        let note = keyed(finding, &format!("{} {how}.", finding.reason()));
        Self::new(finding.object(), finding.rule(), reason, note, false)
    }

    pub(super) fn waiting(waiting: &Waiting) -> Self {
        let (id, plan) = (waiting.id(), waiting.plan());
        let head = format!(
            "plan {id} waits; {}: {}",
            waiting.reason(),
            waiting.message()
        );
        let note = with_lines(vec![head], plan.diff());
        Self::new(plan.target(), plan.action(), "ActionWaiting", note, true)
    }

    pub(super) fn recorded(record: &Record) -> Self {
        let (reason, is_warning) = match record.outcome() {
            Outcome::Admitted | Outcome::Applied => ("ActionApplied", false),
            Outcome::Passed => ("ActionPassed", false),
            Outcome::Refused => ("ActionRefused", true),
            Outcome::Reverted => ("ActionReverted", true),
            Outcome::Failed => ("ActionFailed", true),
            Outcome::Abandoned => ("ActionAbandoned", true),
            Outcome::Stranded => ("ActionStranded", true),
        };
        // The undo goes first, since a long note is cut.
        let undo = record.undo_by_hand();
        let parts = [
            undo.map(|patch| format!("to undo it, apply the JSON Patch {patch}")),
            record.approver().map(|name| format!("approved by {name}")),
            record.detail().map(str::to_owned),
            (record.refusal()).map(|it| format!("{}: {}", it.reason(), it.message())),
        ];
        let note = with_lines(parts.into_iter().flatten().collect(), record.diff());
        let plan = record.plan();
        Self::new(plan.target(), plan.action(), reason, note, is_warning)
    }

    pub(super) fn event(&self, occasion: &str, replica: &str) -> Value {
        let identity = json!([self.object, self.source, self.reason, occasion]);
        json!({
            "metadata": {"name": format!("celpack.{}", Digest::of(identity.to_string()).hex())},
            "regarding": self.object,
            "type": if self.is_warning { "Warning" } else { "Normal" },
            "action": inert(&self.source, MAX_WORD_BYTES),
            "reason": inert(&self.reason, MAX_WORD_BYTES),
            "note": inert(&self.note, MAX_NOTE_BYTES),
            "eventTime": self.time,
            "reportingController": "celpack.dev/supervisor",
            "reportingInstance": inert(replica, MAX_WORD_BYTES),
        })
    }
}

impl Publisher {
    pub(super) fn new(client: &Client, replica: &str) -> Self {
        Self {
            client: client.clone(),
            replica: replica.to_owned(),
        }
    }

    /// `occasion` sets it apart from other notices with the same object, source and reason.
    pub(super) async fn publish(&self, notice: &Notice, occasion: &str) {
        let namespace = escape(notice.object.namespace().unwrap_or("default")).to_string();
        let path = format!("/apis/events.k8s.io/v1/namespaces/{namespace}/events");
        let event = notice.event(occasion, &self.replica);
        let mut attempts = Attempts::until(Instant::now() + DEFAULT_TIMEOUT);
        while let Err(error) = request::write(&self.client, Write::Create, &path, &event).await {
            match (error.http_status(), attempts.wait_after_failure(None)) {
                // It has been told already, or its namespace is gone.
                (Some(404 | 409), _) => return,
                (_, Some(wait)) if error.kind() == ErrorKind::Retry => sleep(wait).await,
                _ => {
                    metrics::counter!("celpack_events_dropped_total").increment(1);
                    tracing::warn!(%error, object = %notice.object, "cannot publish an Event");
                    return;
                }
            }
        }
    }
}

/// What is wrong, and why.
pub(super) fn described(finding: &Finding) -> String {
    let causes = finding.diagnoses().iter().map(|it| it.summary());
    let sentences = Vec::from_iter([finding.summary()].into_iter().chain(causes));
    keyed(finding, &sentences.join(" "))
}

fn keyed(finding: &Finding, text: &str) -> String {
    match finding.key() {
        Some(key) => format!("{key}: {text}"),
        None => text.to_owned(),
    }
}

fn with_lines(mut parts: Vec<String>, diff: &str) -> String {
    parts.extend(diff.lines().map(str::to_owned));
    parts.join("; ")
}

/// Keys, old values and refusals are the cluster's text, and `kubectl describe` prints to a terminal.
pub(super) fn inert(text: &str, max_bytes: usize) -> String {
    let mut text = printable(text).into_owned();
    text.truncate(text.floor_char_boundary(max_bytes));
    text
}
