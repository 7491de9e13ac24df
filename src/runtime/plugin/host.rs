//! The plugins that the current config enables.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::client::{Client, DEFAULT_TIMEOUT};
use super::endpoint::Endpoint;
use super::routes::{Routes, Search};
use super::scrubber::Scrubber;
use super::validity::Syntax;
use crate::Error;
use crate::base::error::did_you_mean;
use crate::load::config::Handle;
use crate::load::config::plugins::{EnabledPlugin, Plugins};

/// The plugins that the admin has enabled. Clones share their connections.
///
/// Each call goes by the config that is in force as it is made, and is redacted as by that
/// config's catalog. While its `plugins` key has a mistake, every call fails with that error,
/// which [`Snapshot::check`](crate::load::config::Snapshot::check) also gives.
#[derive(Clone)]
pub struct Host {
    pub(super) handle: Handle,
    pub(super) routes: Arc<Routes>,
}

impl Host {
    /// A host for the plugins in the config that `handle` follows, none of them connected yet.
    pub fn new(handle: Handle) -> Self {
        let routes = Arc::default();
        Self { handle, routes }
    }

    /// Every plugin that is enabled now, in the config's order.
    pub fn plugins(&self) -> Vec<Plugin> {
        let snapshot = self.handle.snapshot();
        let enabled = snapshot.config().plugins().enabled.iter();
        enabled.map(|settings| self.named(settings)).collect()
    }

    /// The plugin of this name.
    ///
    /// # Errors
    ///
    /// If it is not enabled now.
    pub fn plugin(&self, name: &str) -> Result<Plugin, Error> {
        let snapshot = self.handle.snapshot();
        let settings = enabled(snapshot.config().plugins(), name);
        Ok(self.named(settings.map_err(|error| blame(name, error))?))
    }

    /// Sends later calls for the plugin `name` to `endpoint`, such as a sidecar's, whatever
    /// discovery finds. This does not enable it, and lasts while it is disabled and enabled again.
    ///
    /// Call it again to rotate certificates. Calls in flight end on the old connection.
    ///
    /// # Errors
    ///
    /// If the name, a certificate or the key is malformed. The old endpoint then stays in use.
    pub fn connect(&self, name: &str, endpoint: Endpoint) -> Result<(), Error> {
        Syntax::Label.check("plugin's name", name)?;
        self.routes.give(name, endpoint)
    }

    pub(super) fn named(&self, settings: &EnabledPlugin) -> Plugin {
        Plugin {
            host: self.clone(),
            name: settings.name.to_string(),
        }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(&self.plugins()).finish()
    }
}

/// One plugin, which may or may not be reachable. Once the admin disables it, every call fails.
#[derive(Clone)]
pub struct Plugin {
    host: Host,
    name: String,
}

impl Plugin {
    /// The name under which it is enabled.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the admin allows now.
    pub(super) fn settings(&self) -> Result<EnabledPlugin, Error> {
        let snapshot = self.host.handle.snapshot();
        let settings = enabled(snapshot.config().plugins(), &self.name);
        settings.cloned().map_err(|error| blame(&self.name, error))
    }

    pub(super) fn scrubber(&self) -> Scrubber {
        Scrubber(self.host.handle.catalog().redactor().clone())
    }

    /// Runs `calls` on the current connection, and names the plugin in their error.
    pub(super) async fn with<T, F>(&self, calls: impl FnOnce(Client) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let result = async { calls(self.client().await?).await }.await;
        let outcome = if result.is_ok() { "ok" } else { "error" };
        let labels = [("plugin", self.name.clone()), ("outcome", outcome.into())];
        metrics::counter!("celpack_plugin_calls_total", &labels).increment(1);
        result.map_err(|error| blame(&self.name, error))
    }

    /// A client of a server that has given the right name. Until then it is sent no data.
    async fn client(&self) -> Result<Client, Error> {
        let snapshot = self.host.handle.snapshot();
        let config = snapshot.config().plugins();
        let settings = enabled(config, &self.name)?;
        let connection = self.host.routes.to(&Search::new(config, settings))?;
        let timeout = settings.timeout.as_ref();
        let timeout = timeout.map_or(DEFAULT_TIMEOUT, |timeout| ***timeout);
        let client = Client::new(Arc::clone(&connection), timeout, self.scrubber());

        if !connection.is_identified.load(Ordering::Relaxed) {
            let description = client.describe().await?;
            if description.name() != self.name {
                let message = format!("the server is the plugin `{}`", description.name());
                return Err(Error::untrusted(message));
            }
            connection.is_identified.store(true, Ordering::Relaxed);
        }
        Ok(client)
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plugin").field(&self.name).finish()
    }
}

fn enabled<'c>(config: &'c Plugins, name: &str) -> Result<&'c EnabledPlugin, Error> {
    config.check()?;
    let found = config.enabled.iter().find(|it| *it.name == name);
    found.ok_or_else(|| {
        let hint = did_you_mean(name, config.enabled.iter().map(|it| it.name.as_str()));
        Error::invalid("not enabled")
            .with_hint(hint.unwrap_or_else(|| "list it under `plugins.enabled`".into()))
    })
}

pub(super) fn blame(plugin: &str, error: Error) -> Error {
    error.context(format_args!("plugin `{plugin}`"))
}
