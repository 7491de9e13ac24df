//! The way to each plugin: given by the operator, or discovered.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::client::Connection;
use super::endpoint::Endpoint;
use crate::Error;
use crate::load::config::plugins::{EnabledPlugin, Plugins};

#[derive(Default)]
pub(super) struct Routes(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    /// By name. They are preferred, so that discovery leaves a sidecar alone.
    given: BTreeMap<String, Arc<Connection>>,
    discovered: BTreeMap<Search, Result<Arc<Connection>, Error>>,
}

/// All that the config says about where one plugin may be. What was found under other terms is
/// never used, so a withdrawn namespace takes effect before discovery has noticed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Search {
    pub(super) name: String,
    pub(super) namespaces: BTreeSet<String>,
    pub(super) address: Option<String>,
}

impl Search {
    pub(super) fn new(config: &Plugins, plugin: &EnabledPlugin) -> Self {
        Self {
            name: plugin.name.to_string(),
            namespaces: config.namespaces.iter().map(ToString::to_string).collect(),
            address: plugin.address.as_deref().cloned(),
        }
    }
}

impl Routes {
    pub(super) fn to(&self, search: &Search) -> Result<Arc<Connection>, Error> {
        let tables = self.tables();
        let given = tables.given.get(&search.name).cloned().map(Ok);
        let route = given.or_else(|| tables.discovered.get(search).cloned());
        route.unwrap_or_else(|| Err(Error::retry("not discovered yet")))
    }

    pub(super) fn give(&self, name: &str, endpoint: Endpoint) -> Result<(), Error> {
        let current = self.tables().given.get(name).cloned();
        let connection = connect(name, endpoint, current)?;
        self.tables().given.insert(name.to_owned(), connection);
        Ok(())
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(feature = "kube")]
impl Routes {
    pub(super) fn found(&self, search: &Search, endpoint: Endpoint) -> Result<(), Error> {
        let current = self.tables().discovered.get(search).cloned();
        let connection = connect(&search.name, endpoint, current.and_then(Result::ok))?;
        (self.tables().discovered).insert(search.clone(), Ok(connection));
        Ok(())
    }

    /// Makes later calls fail with `why`.
    pub(super) fn lost(&self, search: &Search, why: Error) {
        let mut tables = self.tables();
        let old = tables.discovered.insert(search.clone(), Err(why.clone()));
        let is_news = old.and_then(Result::err).as_ref() != Some(&why);
        if is_news && !tables.given.contains_key(&search.name) {
            tracing::warn!(plugin = search.name, %why, "plugin unusable");
        }
    }

    pub(super) fn keep_discovered(&self, searches: &BTreeSet<Search>) {
        (self.tables().discovered).retain(|search, _| searches.contains(search));
    }
}

/// The `current` connection if it is to `endpoint`, and otherwise a new one.
fn connect(
    plugin: &str,
    endpoint: Endpoint,
    current: Option<Arc<Connection>>,
) -> Result<Arc<Connection>, Error> {
    if let Some(current) = current.filter(|it| it.endpoint == endpoint) {
        return Ok(current);
    }
    let connection = Connection::new(endpoint)?;
    let address = connection.endpoint.address();
    tracing::info!(plugin, address, "plugin located");
    Ok(connection)
}
