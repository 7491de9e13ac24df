//! Bounded changes: the six primitives, the admin's grants, and pure planning.
//!
//! A pack declares an [`Action`], the admin's grant narrows it, and the catalog turns it, an
//! object and parameters into a [`Plan`] or a [`Refusal`]. Nothing here reads or writes a cluster.
//! [`Catalog::plan`](crate::engine::catalog::Catalog::plan) makes a plan, and so does each diagnosis that
//! proposes an action.

mod bounds;
mod execution;
mod grant;
mod params;
mod patch;
mod path;
mod plan;
mod refusal;
mod security;
mod step;
#[cfg(test)]
mod tests;
#[cfg(feature = "kube")]
mod undo;

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value;

pub(crate) use bounds::{Bounds, Range, STAMP_PATTERN};
pub use execution::Execution;
pub(crate) use grant::Grant;
use params::Params;
#[cfg(feature = "kube")]
pub(crate) use patch::Operation;
pub(crate) use path::{Path, Pick, Segment};
pub use plan::{Change, Plan};
use refusal::Violation;
pub use refusal::{Reason, Refusal};
pub(crate) use step::{Source, Step};

use crate::Error;
use crate::base::text::is_dns_label;
use crate::engine::query::Resource;
use crate::language::object::{Fields, is_custom_group};
use crate::language::schema::{Schema, Schemas};
use crate::supply::pack::action::{ActionDocument, ActionResource};

const MAX_STEPS: usize = 12;

/// A bounded change to one kind, as the pack declared it and the admin narrowed it.
#[derive(Clone, Debug)]
pub struct Action {
    id: String,
    pack_digest: String,
    description: String,
    resource: Resource,
    plural: String,
    params: Params,
    steps: Vec<Step>,
    cooldown: Duration,
    irreversible: bool,
    namespaces: Option<BTreeSet<String>>,
    always_needs_approval: bool,
}

impl Action {
    /// Checks all of a document but its CEL.
    pub(crate) fn compile(
        pack: &str,
        pack_digest: &str,
        document: &ActionDocument,
        schemas: &Schemas,
    ) -> Result<Self, Error> {
        let (resource, plural, schema) = resolve(&document.resource, schemas)?;
        let params = Params::compile(document.params.as_ref())?;
        if !(1..=MAX_STEPS).contains(&document.patch.len()) {
            return Err(document
                .patch
                .error(format!("`patch` needs 1 to {MAX_STEPS} steps")));
        }

        let context = step::Context {
            params: &params,
            schema: &schema,
            is_builtin: !is_custom_group(resource.group()),
        };
        let mut steps: Vec<Step> = Vec::new();
        for step in document.patch.iter() {
            let step = Step::compile(step, &context)?;
            let clashes = |other: &Step| {
                let (ours, theirs) = (step.path.segments(), other.path.segments());
                ours.starts_with(theirs) || theirs.starts_with(ours)
            };
            if steps.iter().any(clashes) {
                return Err(document.patch.error(format!("two steps set {}", step.path)));
            }
            steps.push(step);
        }

        Ok(Self {
            id: format!("{pack}/{}", document.name),
            pack_digest: pack_digest.to_owned(),
            description: document.description.clone(),
            resource,
            plural,
            params,
            steps,
            cooldown: document.cooldown.as_deref().copied().unwrap_or_default(),
            irreversible: document.irreversible,
            namespaces: None,
            always_needs_approval: false,
        })
    }

    /// `pack/name`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What the pack says that the action does, unescaped.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The kind that it changes.
    pub fn resource(&self) -> &Resource {
        &self.resource
    }

    /// The JSON Schema of its parameters.
    pub fn params_schema(&self) -> &Value {
        &self.params.schema
    }

    /// Each field that it may set, and the bounds in words.
    pub(crate) fn limits(&self) -> impl Iterator<Item = (String, String)> {
        self.steps
            .iter()
            .map(|step| (step.path.to_string(), step.bounds.to_string()))
    }

    /// The only namespaces that it may act in, if the admin named any.
    pub fn namespaces(&self) -> Option<impl Iterator<Item = &str>> {
        Some(self.namespaces.as_ref()?.iter().map(String::as_str))
    }

    /// How long it leaves a field alone after a change, unless the admin's floor is higher.
    pub fn cooldown(&self) -> Duration {
        self.cooldown
    }

    /// Whether the pack declares that it cannot be undone.
    pub fn is_irreversible(&self) -> bool {
        self.irreversible
    }

    /// Whether every plan waits for approval.
    pub fn needs_approval(&self) -> bool {
        self.irreversible || self.always_needs_approval
    }

    /// What planning reads of the target.
    pub(crate) fn fields(&self) -> Fields {
        let mut fields = Fields::identity();
        for step in &self.steps {
            let mut keys = Vec::new();
            for segment in step.path.segments() {
                match segment {
                    Segment::Field(name) => keys.push(&**name),
                    Segment::Element { key, .. } => {
                        keys.push("*");
                        fields.add(&[&keys[..], &[key]].concat());
                    }
                }
            }
            fields.add(&keys);
        }
        fields
    }

    pub(crate) fn plural(&self) -> &str {
        &self.plural
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    #[cfg(feature = "kube")]
    pub(crate) fn sets_annotation(&self) -> bool {
        let mut steps = self.steps.iter();
        steps.any(|step| matches!(step.bounds, Bounds::Annotation(_)))
    }

    /// The keys of the list elements that `pick` can reach, or `None` for any.
    pub(crate) fn choices(&self, pick: &Pick) -> Option<Vec<String>> {
        match pick {
            Pick::Literal(key) => Some(vec![key.clone()]),
            Pick::Param(name) => self.params.choices(name),
        }
    }
}

/// The kind, its plural and its schema.
fn resolve(name: &ActionResource, schemas: &Schemas) -> Result<(Resource, String, Schema), Error> {
    let (api_version, kind) = (&name.api_version, &name.kind);
    if api_version.contains('*') || kind.contains('*') {
        return Err(api_version.error("an action changes exactly one kind, in one version"));
    }
    let resource = Resource::named(api_version, kind)?;

    let known = schemas.resource(api_version, kind)?;
    let plural = match &name.plural {
        None => known.plural,
        Some(given) if is_dns_label(given) && (known.guessed || **given == known.plural) => {
            given.to_string()
        }
        Some(given) => return Err(given.error(format!("this is not the plural of {kind}"))),
    };
    if security::is_security_kind(resource.group(), kind, &plural) {
        return Err(kind.error(format!(
            "{kind} ({plural}) is a security kind, which no action may change"
        )));
    }

    match schemas.lookup(api_version, kind)? {
        Some(schema) => Ok((resource, plural, schema)),
        None if known.guessed && is_custom_group(resource.group()) => {
            Ok((resource, plural, Schema::Any))
        }
        None => Err(kind.error(format!("{api_version} has no kind {kind}"))),
    }
}
