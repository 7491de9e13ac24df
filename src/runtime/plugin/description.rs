//! A plugin's identity, capabilities and health.

use jsonschema::Validator;
use serde::Serialize;
use serde_json::Value;

use super::client::Client;
use super::hook::HookPoint;
use super::host::Plugin;
use super::validity::{Syntax, at_most, breach, required, violation};
use super::wire;
use crate::Error;
use crate::load::config::plugins::EnabledPlugin;
use crate::supply::pack;

/// The most hooks, and the most types of operation, that a plugin declares.
const MAX_DECLARED: usize = 64;

/// What a plugin says that it is and offers.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    name: String,
    version: String,
    hooks: Vec<HookPoint>,
    operations: Vec<OperationType>,
    diagnoses: bool,
    notifications: bool,
}

/// A kind of long-running work that a plugin offers.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OperationType {
    name: String,
    description: String,
    params_schema: Value,
}

impl Plugin {
    /// Asks the plugin what it is and offers.
    ///
    /// # Errors
    ///
    /// If the plugin gives no valid answer, or bears another name.
    pub async fn describe(&self) -> Result<Description, Error> {
        self.with(async |client| client.describe().await).await
    }

    /// Asks the plugin whether it can work.
    ///
    /// # Errors
    ///
    /// If it has not been discovered, cannot be reached, or says that it is not ready, and if the
    /// admin enabled something that it does not offer, as happens with a misspelt event.
    pub async fn probe(&self) -> Result<(), Error> {
        let settings = self.settings()?;
        let probed = self.with(async |client| {
            client.describe().await?.offers(&settings)?;
            client.probe().await
        });
        probed.await
    }
}

impl Client {
    pub(super) async fn describe(&self) -> Result<Description, Error> {
        let answer = self.call(wire::DescribeRequest {}).await?;
        Syntax::Label.check("name", &answer.name).map_err(breach)?;
        at_most(MAX_DECLARED, "hooks", answer.hooks.len())?;
        at_most(MAX_DECLARED, "operations", answer.operations.len())?;

        let hooks = answer.hooks.into_iter().map(HookPoint::from_wire);
        let operations = answer.operations.into_iter().map(|operation| {
            let name = operation.name;
            Syntax::Label.check("operation", &name).map_err(breach)?;
            let schema = operation.params_schema_json.parse::<Value>().ok();
            let schema = schema.filter(|it| it.get("type").is_some_and(|it| it == "object"));
            let untyped = || violation(format!("the schema of `{name}` is not of type `object`"));
            let params_schema = schema.ok_or_else(untyped)?;
            Ok(OperationType {
                description: self.scrubber.text(&operation.description),
                name,
                params_schema,
            })
        });
        Ok(Description {
            name: answer.name,
            version: self.scrubber.text(&answer.version),
            hooks: hooks.collect::<Result<_, Error>>()?,
            operations: operations.collect::<Result<_, Error>>()?,
            diagnoses: answer.diagnoses,
            notifications: answer.notifications,
        })
    }

    /// Compiles the schema of an operation's parameters, within the limits of a pack's schema.
    ///
    /// Its patterns can be slow to compile, so this stays off the threads that serve other plugins.
    pub(super) async fn validator(&self, operation: &OperationType) -> Result<Validator, Error> {
        let schema = operation.params_schema.clone().into();
        let compiled = tokio::task::spawn_blocking(move || pack::validator(&schema)).await;
        let compiled = compiled.map_err(|error| Error::retry(error.to_string()))?;
        compiled.map_err(|error| {
            let error = error.context(format_args!("the schema of `{}`", operation.name));
            breach(self.scrubber.error(error))
        })
    }

    pub(super) async fn probe(&self) -> Result<(), Error> {
        let answer = self.call(wire::ProbeRequest {}).await?;
        if answer.ready {
            return Ok(());
        }
        required("reason", &answer.reason)?;
        let reason = self.scrubber.text(&answer.reason);
        Err(Error::retry(format!("not ready: {reason}")))
    }
}

impl Description {
    /// The name under which the plugin is enabled.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The plugin's own version.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The hooks that it answers.
    pub fn hooks(&self) -> &[HookPoint] {
        &self.hooks
    }

    /// The operations that it runs.
    pub fn operations(&self) -> &[OperationType] {
        &self.operations
    }

    /// Whether it explains findings.
    pub fn diagnoses(&self) -> bool {
        self.diagnoses
    }

    /// Whether it passes findings on.
    pub fn notifications(&self) -> bool {
        self.notifications
    }

    fn offers(&self, enabled: &EnabledPlugin) -> Result<(), Error> {
        for hook in &enabled.hooks {
            if !self.hooks.iter().any(|point| point.is(hook)) {
                return Err(hook.event.error("it does not offer this hook"));
            }
        }
        for name in &enabled.operations {
            if !self.operations.iter().any(|it| it.name == **name) {
                return Err(name.error("it does not offer this operation"));
            }
        }
        if enabled.diagnoses && !self.diagnoses {
            return Err(enabled.name.error("it does not offer diagnoses"));
        }
        if enabled.notifications && !self.notifications {
            return Err(enabled.name.error("it does not offer notifications"));
        }
        Ok(())
    }
}

impl OperationType {
    /// Its name, such as `backup`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The JSON Schema of its parameters, as the plugin wrote it: neither redacted nor escaped.
    pub fn params_schema(&self) -> &Value {
        &self.params_schema
    }
}
