//! The enabled plugins, and the connection to each.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;

use super::client::{Client, DEFAULT_TIMEOUT};
use super::endpoint::{Endpoint, host_of};
use super::scrubber::Scrubber;
use super::validity::Syntax;
use crate::Error;
use crate::config::Plugins;
use crate::config::plugins::EnabledPlugin;
use crate::error::did_you_mean;
use crate::redact::Redactor;
use crate::yaml::Spanned;

const MAX_PLUGINS: usize = 64;
const MAX_NAMESPACES: usize = 64;
const MAX_TIMEOUT: Duration = Duration::from_secs(300);

/// The plugins that the admin enabled. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Host {
    plugins: Arc<[Plugin]>,
    #[cfg_attr(not(feature = "kube"), expect(dead_code, reason = "for discovery"))]
    pub(super) namespaces: Arc<BTreeSet<String>>,
}

impl Host {
    /// A host for the plugins in `config`, none of them connected yet.
    ///
    /// `redactor` runs on all that is sent to a plugin, and on all that comes back.
    ///
    /// # Errors
    ///
    /// If a name, an address or a timeout in `config` is malformed, or an entry is repeated.
    pub fn new(config: &Plugins, redactor: Redactor) -> Result<Self, Error> {
        if let Some(excess) = config.namespaces.get(MAX_NAMESPACES) {
            return Err(excess.error(format!("more than {MAX_NAMESPACES} namespaces")));
        }
        if let Some(excess) = config.enabled.get(MAX_PLUGINS) {
            return Err(excess
                .name
                .error(format!("more than {MAX_PLUGINS} plugins")));
        }
        check_names("namespace", config.namespaces.iter().map(|it| (it, ())))?;
        check_names("plugin", config.enabled.iter().map(|it| (&it.name, ())))?;

        let scrubber = Scrubber(redactor);
        let plugins = config.enabled.iter();
        let plugins = plugins.map(|settings| Plugin::new(settings, scrubber.clone()));
        Ok(Self {
            plugins: plugins.collect::<Result<_, _>>()?,
            namespaces: Arc::new(config.namespaces.iter().map(|it| it.to_string()).collect()),
        })
    }

    /// Every enabled plugin, in the config's order.
    pub fn plugins(&self) -> &[Plugin] {
        &self.plugins
    }

    /// The enabled plugin of this name.
    ///
    /// # Errors
    ///
    /// If the admin has not enabled it.
    pub fn plugin(&self, name: &str) -> Result<&Plugin, Error> {
        let found = self.plugins.iter().find(|plugin| plugin.name() == name);
        found.ok_or_else(|| {
            let hint = did_you_mean(name, self.plugins.iter().map(Plugin::name));
            Error::invalid(format!("the plugin `{name}` is not enabled"))
                .with_hint(hint.unwrap_or_else(|| "list it under `plugins.enabled`".into()))
        })
    }
}

/// One enabled plugin, which may or may not be reachable. Clones share its connection.
#[derive(Clone)]
pub struct Plugin(Arc<Shared>);

struct Shared {
    settings: EnabledPlugin,
    scrubber: Scrubber,
    /// Set by [`Plugin::connect`], and preferred, so that discovery leaves a sidecar alone.
    given: Route,
    discovered: Route,
}

/// The way to a plugin, or why there is none.
type Route = ArcSwap<Result<Link, Error>>;

struct Link {
    endpoint: Endpoint,
    client: Client,
    /// Set once the server has given the right name. Until then it is sent no data.
    identified: AtomicBool,
}

impl Plugin {
    fn new(settings: &EnabledPlugin, scrubber: Scrubber) -> Result<Self, Error> {
        check_names(
            "event",
            settings.hooks.iter().map(|it| (&it.event, it.phase)),
        )?;
        check_names("operation", settings.operations.iter().map(|it| (it, ())))?;
        if let Some(address) = &settings.address {
            host_of(address).map_err(|error| address.error(error.message()))?;
        }
        if let Some(timeout) = &settings.timeout
            && (timeout.is_zero() || ***timeout > MAX_TIMEOUT)
        {
            return Err(timeout.error(format!("must be above 0s and at most {MAX_TIMEOUT:?}")));
        }
        if let Some(action) = settings.proposes.first().filter(|_| !settings.diagnoses) {
            return Err(action.error("only a plugin with `diagnoses: true` can propose an action"));
        }
        let unknown = || ArcSwap::from_pointee(Err(Error::retry("not discovered yet")));
        Ok(Self(Arc::new(Shared {
            settings: settings.clone(),
            scrubber,
            given: unknown(),
            discovered: unknown(),
        })))
    }

    /// The name under which it is enabled.
    pub fn name(&self) -> &str {
        &self.0.settings.name
    }

    /// Sends later calls to `endpoint`, such as a sidecar's, whatever discovery finds.
    ///
    /// Call it again to rotate certificates. Calls in flight end on the old connection.
    ///
    /// # Errors
    ///
    /// If a certificate or the key is malformed. The old endpoint then stays in use.
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime.
    pub fn connect(&self, endpoint: Endpoint) -> Result<(), Error> {
        self.link(&self.0.given, endpoint)
    }

    #[cfg(feature = "kube")]
    pub(super) fn found(&self, endpoint: Endpoint) -> Result<(), Error> {
        self.link(&self.0.discovered, endpoint)
    }

    /// Makes later calls fail with `why`.
    #[cfg(feature = "kube")]
    pub(super) fn lost(&self, why: Error) {
        let old = self.0.discovered.swap(Arc::new(Err(why.clone())));
        if (*old).as_ref().err() != Some(&why) && self.0.given.load().is_err() {
            tracing::warn!(plugin = self.name(), %why, "plugin unusable");
        }
    }

    fn link(&self, route: &Route, endpoint: Endpoint) -> Result<(), Error> {
        if matches!(&**route.load(), Ok(link) if link.endpoint == endpoint) {
            return Ok(());
        }
        let timeout = self.settings().timeout.as_ref();
        let timeout = timeout.map_or(DEFAULT_TIMEOUT, |timeout| ***timeout);
        let client = Client::new(&endpoint, timeout, self.scrubber().clone())?;
        tracing::info!(
            plugin = self.name(),
            address = endpoint.address(),
            "plugin located"
        );
        route.store(Arc::new(Ok(Link {
            endpoint,
            client,
            identified: AtomicBool::new(false),
        })));
        Ok(())
    }

    pub(super) fn settings(&self) -> &EnabledPlugin {
        &self.0.settings
    }

    pub(super) fn scrubber(&self) -> &Scrubber {
        &self.0.scrubber
    }

    /// Runs `calls` on the current connection, and names the plugin in their error.
    pub(super) async fn with<T, F>(&self, calls: impl FnOnce(Client) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let given = Some(self.0.given.load_full()).filter(|link| link.is_ok());
        let link = given.unwrap_or_else(|| self.0.discovered.load_full());
        let result = async {
            let link = (*link).as_ref().map_err(Error::clone)?;
            if !link.identified.load(Ordering::Relaxed) {
                self.identify(&link.client).await?;
                link.identified.store(true, Ordering::Relaxed);
            }
            calls(link.client.clone()).await
        };
        let result = result.await;
        let outcome = if result.is_ok() { "ok" } else { "error" };
        let labels = [
            ("plugin", self.name().to_owned()),
            ("outcome", outcome.to_owned()),
        ];
        metrics::counter!("celpack_plugin_calls_total", &labels).increment(1);
        result.map_err(|error| self.blame(error))
    }

    pub(super) fn blame(&self, error: Error) -> Error {
        error.context(format_args!("plugin `{}`", self.name()))
    }

    async fn identify(&self, client: &Client) -> Result<(), Error> {
        match client.describe().await?.name() {
            name if name == self.name() => Ok(()),
            name => Err(Error::untrusted(format!(
                "the server is the plugin `{name}`"
            ))),
        }
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plugin").field(&self.name()).finish()
    }
}

/// Requires DNS labels, no two of which are equal in both name and qualifier.
fn check_names<'a, Q: PartialEq>(
    what: &str,
    names: impl Iterator<Item = (&'a Spanned<String>, Q)>,
) -> Result<(), Error> {
    let mut seen = Vec::new();
    for (name, qualifier) in names {
        let checked = Syntax::Label.check(what, name);
        checked.map_err(|error| name.error(error.message()))?;
        let entry = (name.as_str(), qualifier);
        if seen.contains(&entry) {
            return Err(name.error(format!("this {what} is listed twice")));
        }
        seen.push(entry);
    }
    Ok(())
}
