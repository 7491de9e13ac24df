//! Findings and the fate of plans, as Kubernetes Events.
//!
//! kube's `Recorder` names an Event by the time. Here the name comes from what happened, so the
//! server refuses a second telling, as after a crash.

use std::time::Duration;

use celpack::cluster::executor::{Outcome, Record};
use celpack::files::Digest;
use celpack::report::{Finding, ObjectRef, Severity};
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};

/// The API server's limits.
const MAX_NOTE_BYTES: usize = 1024;
const MAX_WORD_BYTES: usize = 128;

const RETRY: Duration = Duration::from_secs(2);

pub(crate) struct Publisher {
    pub(crate) client: Client,
    pub(crate) replica: String,
}

struct Notice<'a> {
    object: &'a ObjectRef,
    /// The rule or the action.
    source: &'a str,
    reason: &'a str,
    note: String,
    is_warning: bool,
    /// Sets this apart from other notices with the same object, source and reason.
    occasion: String,
}

impl Publisher {
    pub(crate) async fn opened(&self, finding: &Finding, occasion: String) {
        let causes = finding.diagnoses().iter().map(|it| it.summary());
        let sentences = Vec::from_iter([finding.summary()].into_iter().chain(causes));
        let notice = Notice {
            object: finding.object(),
            source: finding.rule(),
            reason: finding.reason(),
            note: keyed(finding, &sentences.join(" ")),
            is_warning: finding.severity() != Severity::Info,
            occasion,
        };
        self.publish(notice).await;
    }

    pub(crate) async fn resolved(&self, finding: &Finding, occasion: String) {
        let notice = Notice {
            object: finding.object(),
            source: finding.rule(),
            reason: "Resolved",
            note: keyed(finding, &format!("{} has ended.", finding.reason())),
            is_warning: false,
            occasion,
        };
        self.publish(notice).await;
    }

    pub(crate) async fn record(&self, record: &Record) {
        let (reason, is_warning) = match record.outcome() {
            Outcome::Applied => ("ActionApplied", false),
            Outcome::Passed => ("ActionPassed", false),
            Outcome::Refused => ("ActionRefused", true),
            Outcome::Reverted => ("ActionReverted", true),
            Outcome::Abandoned => ("ActionAbandoned", true),
            _ => ("ActionFailed", true),
        };
        let (plan, refusal) = (record.plan(), record.refusal());
        let why = refusal.map(|it| it.message()).or(record.detail());
        let notice = Notice {
            object: plan.target(),
            source: plan.action(),
            reason,
            note: Vec::from_iter(why.into_iter().chain(plan.diff().lines())).join("; "),
            is_warning,
            occasion: match refusal.filter(|_| record.outcome() == Outcome::Refused) {
                // However often a plan is tried, it is told once for each reason.
                Some(refusal) => format!("{} {}", refusal.reason(), plan.params()),
                None => format!("{:?}", record.time()),
            },
        };
        self.publish(notice).await;
    }

    /// Waits out an outage, which holds the watcher back. A long one costs the lease.
    async fn publish(&self, notice: Notice<'_>) {
        let namespace = notice.object.namespace().unwrap_or("default");
        let api = Api::namespaced(self.client.clone(), namespace);
        let event = self.event(&notice);
        while let Err(error) = api.create(&PostParams::default(), &event).await {
            let code = match &error {
                kube::Error::Api(status) => Some(status.code),
                _ => None,
            };
            if code != Some(409) {
                tracing::warn!(error = error.to_string(), object = %notice.object, "cannot publish an Event");
            }
            // It has been told already, or never can be, as in a namespace that is being deleted.
            if matches!(code, Some(400 | 403 | 404 | 409 | 422)) {
                return;
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    fn event(&self, notice: &Notice<'_>) -> Event {
        let object = notice.object;
        let identity = (object, notice.source, notice.reason, &notice.occasion);
        let digest = Digest::of(serde_json::json!(identity).to_string());
        let kind = if notice.is_warning {
            "Warning"
        } else {
            "Normal"
        };
        Event {
            metadata: ObjectMeta {
                name: Some(digest.to_string().replace("sha256:", "celpack.")),
                ..ObjectMeta::default()
            },
            regarding: Some(ObjectReference {
                api_version: Some(object.api_version().to_owned()),
                kind: Some(object.kind().to_owned()),
                namespace: object.namespace().map(str::to_owned),
                name: Some(object.name().to_owned()),
                uid: object.uid().map(str::to_owned),
                ..ObjectReference::default()
            }),
            type_: Some(kind.to_owned()),
            action: Some(cut(&escape(notice.source), MAX_WORD_BYTES)),
            reason: Some(cut(notice.reason, MAX_WORD_BYTES)),
            note: Some(cut(&escape(&notice.note), MAX_NOTE_BYTES)),
            event_time: Some(MicroTime(Timestamp::now())),
            reporting_controller: Some("example.celpack.dev/operator".to_owned()),
            reporting_instance: Some(cut(&self.replica, MAX_WORD_BYTES)),
            ..Event::default()
        }
    }
}

fn keyed(finding: &Finding, text: &str) -> String {
    match finding.key() {
        Some(key) => format!("{key}: {text}"),
        None => text.to_owned(),
    }
}

/// Keys, old values and refusals are the cluster's text, and `kubectl describe` prints a note to a
/// terminal.
fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(escape).collect()
}

fn cut(text: &str, bytes: usize) -> String {
    text.split_at(text.floor_char_boundary(bytes)).0.to_owned()
}
