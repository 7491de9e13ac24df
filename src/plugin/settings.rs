//! Checks the config's `plugins` key, beyond its shape.

use std::time::Duration;

use super::endpoint::host_of;
use super::validity::Syntax;
use crate::Error;
use crate::config::plugins::{EnabledPlugin, Plugins};
use crate::yaml::Spanned;

const MAX_PLUGINS: usize = 64;
const MAX_NAMESPACES: usize = 64;
const MAX_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) fn check(config: &Plugins) -> Result<(), Error> {
    if let Some(excess) = config.namespaces.get(MAX_NAMESPACES) {
        return Err(excess.error(format!("more than {MAX_NAMESPACES} namespaces")));
    }
    if let Some(EnabledPlugin { name, .. }) = config.enabled.get(MAX_PLUGINS) {
        return Err(name.error(format!("more than {MAX_PLUGINS} plugins")));
    }
    check_names("namespace", config.namespaces.iter().map(|it| (it, ())))?;
    check_names("plugin", config.enabled.iter().map(|it| (&it.name, ())))?;
    config.enabled.iter().try_for_each(check_plugin)
}

fn check_plugin(settings: &EnabledPlugin) -> Result<(), Error> {
    let hooks = settings.hooks.iter();
    check_names("event", hooks.map(|it| (&it.event, it.phase)))?;
    check_names("operation", settings.operations.iter().map(|it| (it, ())))?;
    if let Some(address) = &settings.address {
        host_of(address).map_err(|error| address.error(error.message()))?;
    }
    if let Some(timeout) = &settings.timeout
        && (timeout.is_zero() || ***timeout > MAX_TIMEOUT)
    {
        return Err(timeout.error(format!("must be above 0s and at most {MAX_TIMEOUT:?}")));
    }
    match settings.proposes.first().filter(|_| !settings.diagnoses) {
        Some(action) => {
            Err(action.error("only a plugin with `diagnoses: true` can propose an action"))
        }
        None => Ok(()),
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
