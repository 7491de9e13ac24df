//! Mistakes in a config that would otherwise show only once the key is used, or never.
//!
//! They do not keep the config from being read, since that would hold back its revocations.

use crate::Error;
use crate::base::text::is_dns_label;
use crate::engine::catalog::Catalog;
use crate::engine::policy;
use crate::load::config::Config;
use crate::load::config::document::RegistryEntry;

impl Config {
    /// The first mistake under each key but `trust` and `packs`, whose entries are judged one by one.
    pub(super) fn faults(&self, catalog: &Catalog) -> Vec<Error> {
        let checks = [
            self.check_exclusions(),
            self.check_registries(),
            self.check_exemptions(catalog),
            self.plugins().check(),
        ];
        let faults = checks.into_iter().filter_map(Result::err);
        faults
            .map(|fault| self.without_credentials(fault))
            .collect()
    }

    pub(super) fn check_registries(&self) -> Result<(), Error> {
        let mut entries = self.document.registries.iter();
        let checked = entries.try_for_each(RegistryEntry::check);
        checked.map_err(|error| self.without_credentials(error))
    }

    fn check_exclusions(&self) -> Result<(), Error> {
        let mut names = self.document.exclude.namespaces.iter();
        match names.find(|name| !is_dns_label(name)) {
            Some(name) => Err(name
                .error("no namespace can have this name, so it excludes nothing")
                .with_hint("list each namespace; there are no patterns")),
            None => Ok(()),
        }
    }

    fn check_exemptions(&self, catalog: &Catalog) -> Result<(), Error> {
        if self.execution().exempt_paths.is_empty() {
            return Ok(());
        }
        let anybody = "default:default".parse()?;
        policy::admission(catalog, &anybody, self.execution()).map(drop)
    }
}
