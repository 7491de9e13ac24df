//! The rights that discovery needs.

use crate::Error;
use crate::engine::policy::{Roles, ServiceAccount};
use crate::load::config::Config;

impl Roles {
    /// Adds a Role in each of the config's `plugins.namespaces`, with which `account` can discover
    /// the enabled plugins. Of Secrets, it may read only those named `PLUGIN-plugin-client`.
    ///
    /// # Errors
    ///
    /// If the config's `plugins` key has a mistake.
    pub fn with_plugins(
        mut self,
        config: &Config,
        account: &ServiceAccount,
    ) -> Result<Self, Error> {
        let config = config.plugins();
        config.check()?;
        let secrets = Vec::from_iter(config.enabled.iter().map(|it| client_secret(&it.name)));
        for namespace in &config.namespaces {
            self.allow_discovery(namespace, &secrets, account);
        }
        Ok(self)
    }
}

/// The Secret with the host's certificate for `plugin`, unless its Service names another.
pub(super) fn client_secret(plugin: &str) -> String {
    format!("{plugin}-plugin-client")
}
