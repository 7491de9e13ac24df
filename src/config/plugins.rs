//! The admin's choice of plugins. Plain data, so a config reads the same without the feature.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::yaml::{self, Spanned};

/// Where to look for plugins, and which of them to use.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(
    not(feature = "plugins"),
    expect(dead_code, reason = "read by the host")
)]
pub struct Plugins {
    /// The namespaces whose Services may offer plugins.
    #[serde(default)]
    pub(crate) namespaces: Vec<Spanned<String>>,
    /// The plugins to use. Any other is never called.
    #[serde(default)]
    pub(crate) enabled: Vec<EnabledPlugin>,
}

/// One plugin, and all that it may be asked.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(
    not(feature = "plugins"),
    expect(dead_code, reason = "read by the host")
)]
pub(crate) struct EnabledPlugin {
    /// The value of its Service's `celpack.dev/plugin` label.
    pub(crate) name: Spanned<String>,
    /// `HOST:PORT` to dial in place of the Service's DNS name, for an operator outside the cluster.
    pub(crate) address: Option<Spanned<String>>,
    /// The deadline of each call. The default is 10s.
    pub(crate) timeout: Option<Spanned<yaml::Duration>>,
    /// The hooks that it is asked.
    #[serde(default)]
    pub(crate) hooks: Vec<EnabledHook>,
    /// The types of operation that may be started.
    #[serde(default)]
    pub(crate) operations: Vec<Spanned<String>>,
    /// Whether it is asked to explain findings.
    #[serde(default)]
    pub(crate) diagnoses: bool,
    /// The actions that its diagnoses may propose, each as `pack/name`.
    #[serde(default)]
    pub(crate) proposes: Vec<Spanned<String>>,
    /// Whether it is told of findings.
    #[serde(default)]
    pub(crate) notifications: bool,
}

/// One hook, and what it means when the plugin gives no answer.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(
    not(feature = "plugins"),
    expect(dead_code, reason = "read by the host")
)]
pub(crate) struct EnabledHook {
    /// An event that the operator defines, such as `scale-down`.
    pub(crate) event: Spanned<String>,
    pub(crate) phase: Phase,
    pub(crate) fail: FailurePolicy,
}

/// When a hook is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    /// Before the event, which a plugin can delay or veto.
    Before,
    /// After the event. A plugin can ask to be called again.
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum FailurePolicy {
    /// The event goes ahead.
    Open,
    /// The event waits until the plugin answers.
    Closed,
}
