//! The object that a diagnosis blames.

use std::sync::Arc;

use crate::engine::query::{ObjectRef, Survey};
use crate::engine::scope::{Expr, Frame, Stop};
use crate::language::cel::Value;
use crate::language::schema::Schemas;

#[derive(Debug)]
pub(super) struct Culprit {
    expr: Expr,
    /// Says whether a kind that is named without a namespace has one.
    schemas: Arc<Schemas>,
}

impl Culprit {
    pub(super) fn new(expr: Expr, schemas: &Arc<Schemas>) -> Self {
        let schemas = Arc::clone(schemas);
        Self { expr, schemas }
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) {
        survey.identify([&self.expr]);
    }

    pub(super) fn name<'a>(&'a self, frame: &Frame<'a>) -> Result<Option<ObjectRef>, Stop> {
        let Some(value) = frame.value(&self.expr)?.present() else {
            return Ok(None);
        };
        let metadata = value.field("metadata");
        // An expression can put any text here, so it is an exit like evidence.
        let text = |map: Value<'a>, field| {
            let text = map.field(field)?.present()?.as_str()?;
            Some(frame.permissions.redactor.redact(text))
        };
        let [api_version, kind] = ["apiVersion", "kind"].map(|field| text(value, field));
        let [namespace, name, uid] =
            ["namespace", "name", "uid"].map(|field| text(metadata.unwrap_or(value), field));
        let (Some(api_version), Some(kind), Some(name)) = (api_version, kind, name) else {
            return Err(frame.expected(
                &self.expr,
                "an object, or {apiVersion, kind, name}",
                value,
            ));
        };

        let implied = (metadata.is_none() && self.is_namespaced(&api_version, &kind))
            .then(|| frame.object.field("metadata")?.field("namespace")?.as_str());
        let namespace = namespace.as_deref().or(implied.flatten());
        Ok(Some(ObjectRef::new(
            &api_version,
            &kind,
            namespace,
            &name,
            uid.as_deref(),
        )))
    }

    fn is_namespaced(&self, api_version: &str, kind: &str) -> bool {
        // A file that is not parsed would be searched again for each finding.
        self.schemas.added().for_each(drop);
        match self.schemas.resource(api_version, kind) {
            Ok(known) if !known.guessed => known.namespaced,
            // By convention, the cluster-scoped twin of `Issuer` is `ClusterIssuer`.
            _ => kind.strip_prefix("Cluster").is_none_or(str::is_empty),
        }
    }
}
