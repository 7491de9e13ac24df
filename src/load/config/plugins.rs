//! The admin's choice of plugins. Plain data, so a config reads the same without the feature.

use std::collections::HashSet;
use std::hash::Hash;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::base::duration;
use crate::base::text::is_dns_label;
use crate::base::yaml::Spanned;
use crate::supply::source::reference::is_host;

const MAX_PLUGINS: usize = 64;
const MAX_NAMESPACES: usize = 64;
const MAX_TIMEOUT: Duration = Duration::from_secs(300);

/// Where to look for plugins, and which of them to use.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Plugins {
    /// The namespaces whose Services may offer plugins.
    #[serde(default)]
    pub(crate) namespaces: Vec<Spanned<String>>,
    /// The plugins to use. Any other is never called.
    #[serde(default)]
    pub(crate) enabled: Vec<EnabledPlugin>,
}

impl Plugins {
    /// Refuses a malformed name, address or timeout, and an entry that is repeated.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if let Some(excess) = self.namespaces.get(MAX_NAMESPACES) {
            return Err(excess.error(format!("more than {MAX_NAMESPACES} namespaces")));
        }
        if let Some(excess) = self.enabled.get(MAX_PLUGINS) {
            return Err(excess
                .name
                .error(format!("more than {MAX_PLUGINS} plugins")));
        }
        check_names("namespace", self.namespaces.iter().map(|it| (it, ())))?;
        check_names("plugin", self.enabled.iter().map(|it| (&it.name, ())))?;
        self.enabled.iter().try_for_each(EnabledPlugin::check)
    }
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
    pub(crate) timeout: Option<Spanned<duration::Duration>>,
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

impl EnabledPlugin {
    fn check(&self) -> Result<(), Error> {
        check_names("event", self.hooks.iter().map(|it| (&it.event, it.phase)))?;
        check_names("operation", self.operations.iter().map(|it| (it, ())))?;
        if let Some(address) = self.address.as_ref().filter(|it| !is_address(it)) {
            return Err(address.error("expected HOST:PORT"));
        }
        if let Some(timeout) = &self.timeout
            && (timeout.is_zero() || ***timeout > MAX_TIMEOUT)
        {
            return Err(timeout.error(format!("must be above 0s and at most {MAX_TIMEOUT:?}")));
        }
        match self.proposes.first().filter(|_| !self.diagnoses) {
            Some(action) => {
                Err(action.error("only a plugin with `diagnoses: true` can propose an action"))
            }
            None => Ok(()),
        }
    }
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema, Serialize)]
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

/// Requires DNS labels, no two of which are equal in both name and qualifier.
fn check_names<'a, Q: Eq + Hash>(
    what: &str,
    names: impl Iterator<Item = (&'a Spanned<String>, Q)>,
) -> Result<(), Error> {
    let mut seen = HashSet::new();
    for (name, qualifier) in names {
        if !is_dns_label(name) {
            return Err(name.error(format!("the {what} must be a DNS label")));
        }
        if !seen.insert((name.as_str(), qualifier)) {
            return Err(name.error(format!("this {what} is listed twice")));
        }
    }
    Ok(())
}

/// A final dot keeps a name out of the resolver's search path.
fn is_address(text: &str) -> bool {
    text.rsplit_once(':').is_some_and(|(host, port)| {
        is_host(&format!("{}:{port}", host.trim_end_matches('.'))) && port.parse::<u16>().is_ok()
    })
}
