//! What the admin says about one pack.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::base::duration;
use crate::base::yaml::{Ordered, Spanned};
use crate::engine::action::Grant;
use crate::engine::scope::Access;
use crate::language::cel::Limits;
use crate::supply::pack::Name;

/// What the admin says about one pack. The default grants nothing.
///
/// Each method says what one key of an entry of the config's `packs` does, and
/// [`Pack::compile`](super::Pack::compile) checks it against the pack in the same way.
///
/// ```
/// use celpack::catalog::{Access, Pack, PackOptions};
/// use celpack::{source::read_directory, trust::Verified};
///
/// let pack = Verified::dangerously_unsigned(read_directory("testdata/demo/acme-queue")?)?;
/// let options = PackOptions::default().with_grant(Access::Logs);
/// assert!(Pack::compile(&pack, &options).is_ok());
/// assert!(Pack::compile(&pack, &options.with_action("no-such-action")).is_err());
/// # Ok::<(), celpack::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct PackOptions {
    pub(crate) settings: Ordered<Spanned<Value>>,
    pub(crate) disable: Vec<Name>,
    pub(crate) grants: Vec<Access>,
    pub(crate) actions: Vec<Spanned<Grant>>,
    pub(crate) all_actions: bool,
    /// Applies the pack's redactions to every pack's output.
    pub(crate) redact_all: bool,
    pub(crate) limits: Limits,
    /// How many times the default budget the pack has.
    pub(crate) budget: Option<std::num::NonZeroU64>,
    /// In place of these detections' `for`.
    pub(crate) waits: Ordered<duration::Duration>,
    /// Whether the pack is part of the program.
    pub(crate) is_builtin: bool,
}

impl PackOptions {
    /// Every grant and every action, as for an author's own pack.
    pub fn unrestricted() -> Self {
        Self {
            grants: Access::ALL.to_vec(),
            all_actions: true,
            ..Self::default()
        }
    }

    /// Gives one of the pack's settings a value, in place of any that it was given before.
    #[must_use]
    pub fn with_setting(mut self, name: &str, value: impl Into<Value>) -> Self {
        let others = self
            .settings
            .into_iter()
            .filter(|(other, _)| **other != name);
        let setting = (name.to_owned().into(), value.into().into());
        self.settings = others.chain([setting]).collect();
        self
    }

    /// Leaves out one of the pack's rules.
    #[must_use]
    pub fn without_rule(mut self, name: &str) -> Self {
        self.disable.push(name.to_owned().into());
        self
    }

    /// Lets the pack read something beyond the usual.
    #[must_use]
    pub fn with_grant(mut self, access: Access) -> Self {
        self.grants.push(access);
        self
    }

    /// Lets one of the pack's actions be used, within the bounds that the pack gives it.
    #[must_use]
    pub fn with_action(mut self, name: &str) -> Self {
        self.actions.push(Grant::new(name).into());
        self
    }

    /// Lets an action be used on narrower terms: `{name, namespaces, bounds, approval}`.
    ///
    /// # Errors
    ///
    /// If `terms` does not have the shape of an entry of the config's `actions`.
    pub fn with_narrowed_action(mut self, terms: &impl Serialize) -> Result<Self, Error> {
        let grant = serde_json::to_value(terms).and_then(Grant::deserialize);
        let grant = grant.map_err(|error| Error::invalid(format!("an action's terms: {error}")))?;
        self.actions.push(grant.into());
        Ok(self)
    }

    /// Applies the pack's Redaction documents to the output of every pack.
    #[must_use]
    pub fn with_redact_all(mut self) -> Self {
        self.redact_all = true;
        self
    }

    /// Bounds each evaluation of the pack's rules.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }
}
