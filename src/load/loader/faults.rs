//! Mistakes in a config that would otherwise show only once the key is used, or never.
//!
//! They do not keep the config from being read, since that would hold back its revocations.

use crate::Error;
use crate::base::text::is_dns_label;
use crate::engine::catalog::Catalog;
use crate::engine::policy;
use crate::engine::select::names_rule;
use crate::load::config::Config;
use crate::load::config::document::RegistryEntry;

impl Config {
    /// The first mistake under each key but `trust` and `packs`, whose entries are judged one by one.
    pub(super) fn faults(&self, catalog: &Catalog) -> Vec<Error> {
        let checks = [
            self.check_exclusions(),
            self.check_silences(catalog),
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

    fn check_silences(&self, catalog: &Catalog) -> Result<(), Error> {
        // The rules of a pack that has not loaded are unknown.
        let has_every_pack = catalog.packs().len() == self.entries().len() + self.compiled.len();
        for entry in &self.document.silence {
            if entry.is_blank() {
                return Err(entry.error("this does not say what to silence").with_hint(
                    "give a `rule`, a `kind`, a `namespace`, a `name` or a `selector`",
                ));
            }
            let mut names = entry.namespace.iter().chain(&entry.name);
            if let Some(name) = names.find(|it| it.contains('*')) {
                return Err(name
                    .error("nothing can have this name, so it silences nothing")
                    .with_hint("there are no patterns; use a `selector`, or the owner's name"));
            }
            if let Some(rule) = entry.rule.as_ref().filter(|_| has_every_pack) {
                check_detection(rule, catalog).map_err(|error| self.blame(rule, error))?;
            }
        }
        Ok(())
    }

    fn check_exemptions(&self, catalog: &Catalog) -> Result<(), Error> {
        if self.execution().exempt_paths.is_empty() {
            return Ok(());
        }
        let anybody = "default:default".parse()?;
        policy::admission(catalog, &anybody, self.execution()).map(drop)
    }
}

fn check_detection(written: &str, catalog: &Catalog) -> Result<(), Error> {
    catalog.rules_named(written)?;
    if catalog
        .rules()
        .any(|it| names_rule(written, &it.detection.id))
    {
        return Ok(());
    }
    let error = Error::invalid(format!("`{written}` is a diagnosis"));
    Err(error.with_hint("silence the detection that it explains"))
}
