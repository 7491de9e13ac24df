//! Asks plugins before and after the operator's own events.

use std::fmt;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::Serialize;
use serde_json::{Value, json};

use super::client::Client;
use super::host::Host;
use super::validity::{Syntax, breach, required, violation};
use super::wire::{self, call_response, hook_point};
use crate::Error;
use crate::language::object::Object;
use crate::load::config::plugins::{EnabledHook, FailurePolicy, Phase};

/// How long an event waits when a fail-closed hook gives no answer.
const RETRY_AFTER_FAILURE: Duration = Duration::from_secs(15);
const MAX_RETRY_SECONDS: u32 = 3600;

/// An event that is about to happen, or has happened, to a resource.
#[derive(Clone, Debug)]
pub struct Hook {
    point: HookPoint,
    resource: Object,
    details: Value,
    dry_run: bool,
}

impl Hook {
    /// The hook for one phase of `event`, a name of the operator's such as `scale-down`.
    pub fn new(phase: Phase, event: impl Into<String>, resource: Object) -> Self {
        Self {
            point: HookPoint {
                event: event.into(),
                phase,
            },
            resource,
            details: json!({}),
            dry_run: false,
        }
    }

    /// Adds a JSON object that describes the event, such as `{"from": 3, "to": 2}`.
    #[must_use]
    pub fn with_details(mut self, details: Value) -> Self {
        self.details = details;
        self
    }

    /// Asks for the verdicts alone, with no side effect, as an admission webhook's dry run must.
    #[must_use]
    pub fn with_dry_run(mut self) -> Self {
        self.dry_run = true;
        self
    }

    pub(super) fn to_wire(&self, client: &Client) -> wire::CallRequest {
        let phase = match self.point.phase {
            Phase::Before => hook_point::Phase::Before,
            Phase::After => hook_point::Phase::After,
        };
        wire::CallRequest {
            point: Some(wire::HookPoint {
                event: self.point.event.clone(),
                phase: phase.into(),
            }),
            resource: Some(client.scrubber.resource(&self.resource)),
            details_json: client.scrubber.json(self.details.clone()).to_string(),
            dry_run: self.dry_run,
        }
    }
}

/// An event's name, and a phase of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct HookPoint {
    event: String,
    phase: Phase,
}

impl HookPoint {
    /// The event's name.
    pub fn event(&self) -> &str {
        &self.event
    }

    /// Before it or after it.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub(super) fn is(&self, hook: &EnabledHook) -> bool {
        self.event == *hook.event && self.phase == hook.phase
    }

    pub(super) fn from_wire(point: wire::HookPoint) -> Result<Self, Error> {
        Syntax::Label.check("event", &point.event).map_err(breach)?;
        let phase = match point.phase() {
            hook_point::Phase::Before => Phase::Before,
            hook_point::Phase::After => Phase::After,
            hook_point::Phase::Unspecified => return Err(violation("a hook has no known phase")),
        };
        let event = point.event;
        Ok(Self { event, phase })
    }
}

impl fmt::Display for HookPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.phase {
            Phase::Before => write!(f, "before {}", self.event),
            Phase::After => write!(f, "after {}", self.event),
        }
    }
}

/// What the operator should do about an event, from the most lenient to the strictest.
///
/// It is exhaustive, since no wildcard could handle a new verdict safely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Go ahead.
    Continue,
    /// Call the hook again after this long.
    RetryAfter(Duration),
    /// Do not do it.
    Veto,
}

/// What the plugins made of a [`Hook`].
#[derive(Clone, Debug)]
#[must_use = "a plugin may have vetoed the event"]
pub struct Decision {
    verdict: Verdict,
    reason: Option<String>,
    failures: Vec<Error>,
}

impl Decision {
    /// The strictest of the verdicts.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Which plugin held the event back, and why, in one line. `None` if none did.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// The plugins that gave no valid answer, whether they fail open or closed.
    pub fn failures(&self) -> &[Error] {
        &self.failures
    }
}

impl Host {
    /// Asks, all at once, each plugin for which the admin enabled this hook.
    ///
    /// A veto ends the wait for the others. A plugin that gives no valid answer counts as
    /// [`Verdict::Continue`] if it fails open, and as [`Verdict::RetryAfter`] if it fails closed.
    pub async fn hook(&self, hook: &Hook) -> Decision {
        let mut answers = FuturesUnordered::new();
        for settings in &self.handle.snapshot().config().plugins().enabled {
            if let Some(enabled) = settings.hooks.iter().find(|it| hook.point.is(it)) {
                let (plugin, policy) = (self.named(settings), enabled.fail);
                answers.push(async move {
                    let answer = plugin.with(async |client| client.hook(hook).await).await;
                    (plugin, policy, answer)
                });
            }
        }

        let mut decision = Decision {
            verdict: Verdict::Continue,
            reason: None,
            failures: Vec::new(),
        };
        while decision.verdict != Verdict::Veto
            && let Some((plugin, policy, answer)) = answers.next().await
        {
            let (verdict, reason) = match answer {
                Ok((verdict, reason)) => (verdict, format!("plugin `{}`: {reason}", plugin.name())),
                Err(error) => {
                    tracing::warn!(hook = %hook.point, ?policy, %error, "hook failed");
                    let reason = error.to_string();
                    decision.failures.push(error);
                    match policy {
                        FailurePolicy::Open => continue,
                        FailurePolicy::Closed => (Verdict::RetryAfter(RETRY_AFTER_FAILURE), reason),
                    }
                }
            };
            if verdict > decision.verdict {
                (decision.verdict, decision.reason) = (verdict, Some(reason));
            }
        }
        decision
    }
}

impl Client {
    pub(super) async fn hook(&self, hook: &Hook) -> Result<(Verdict, String), Error> {
        use call_response::Verdict as Wire;

        let answer = self.call(hook.to_wire(self)).await?;
        let verdict = match (answer.verdict(), answer.retry_after_seconds) {
            (Wire::Continue, _) => return Ok((Verdict::Continue, String::new())),
            (Wire::Retry, seconds @ 1..=MAX_RETRY_SECONDS) => {
                Verdict::RetryAfter(Duration::from_secs(seconds.into()))
            }
            (Wire::Retry, _) => {
                let range = format!("`retry_after_seconds` is not from 1 to {MAX_RETRY_SECONDS}");
                return Err(violation(range));
            }
            (Wire::Veto, _) if hook.point.phase == Phase::Before => Verdict::Veto,
            (Wire::Veto, _) => return Err(violation("it vetoes an event that has happened")),
            (Wire::Unspecified, _) => return Err(violation("it has no known verdict")),
        };
        required("reason", &answer.reason)?;
        Ok((verdict, self.scrubber.text(&answer.reason)))
    }
}
