//! The other objects that a rule names: its `culprit`, and those under `symptomOf`.

use std::sync::Arc;

use super::Library;
use super::wording::camel_case;
use crate::Error;
use crate::engine::query::{ObjectRef, Survey};
use crate::engine::report::Link;
use crate::engine::scope::{Access, Expr, Frame, Scope, Stop};
use crate::language::cel::Value;
use crate::language::object::Key;
use crate::language::schema::Schemas;
use crate::supply::pack::{Cel, symptom};

const MAX_REASONS: usize = 64;

/// The most objects that one `symptomOf` names.
const MAX_OBJECTS: usize = 10_000;

/// An expression that gives objects, or references to them.
#[derive(Debug)]
pub(super) struct Naming {
    expr: Expr,
    /// Says whether a kind that is named without a namespace has one.
    schemas: Arc<Schemas>,
}

impl Naming {
    pub(super) fn compile(text: &Cel, scope: &Scope, library: &Library<'_>) -> Result<Self, Error> {
        Ok(Self {
            expr: scope.compile(text, &library.context)?,
            schemas: Arc::clone(library.schemas),
        })
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) {
        survey.identify([&self.expr]);
    }

    pub(super) fn one<'a>(&'a self, frame: &Frame<'a>) -> Result<Option<ObjectRef>, Stop> {
        let value = frame.value(&self.expr)?.present();
        value.map(|it| self.reference(frame, it)).transpose()
    }

    fn all<'a>(&'a self, frame: &Frame<'a>) -> Result<Vec<ObjectRef>, Stop> {
        match frame.value(&self.expr)?.present() {
            Some(Value::List(list)) if list.len() > MAX_OBJECTS => Err(Stop::Fault(format!(
                "`symptomOf` names at most {MAX_OBJECTS} objects"
            ))),
            Some(Value::List(list)) => {
                let present = list.iter().filter_map(Value::present);
                present.map(|it| self.reference(frame, it)).collect()
            }
            Some(value) => Ok(vec![self.reference(frame, value)?]),
            None => Ok(Vec::new()),
        }
    }

    fn reference<'a>(&'a self, frame: &Frame<'a>, value: Value<'a>) -> Result<ObjectRef, Stop> {
        let metadata = value.at(Key::METADATA);
        // An expression can put any text here, so it is an exit like evidence.
        let text = |map: Value<'a>, field| {
            let text = map.at(field)?.present()?.as_str()?;
            Some(frame.permissions.redactor.redact(text))
        };
        let [api_version, kind] = [Key::API_VERSION, Key::KIND].map(|field| text(value, field));
        let [namespace, name, uid] = [Key::NAMESPACE, Key::NAME, Key::UID]
            .map(|field| text(metadata.unwrap_or(value), field));
        let (Some(api_version), Some(kind), Some(name)) = (api_version, kind, name) else {
            let wanted = "an object, or {apiVersion, kind, name}";
            return Err(frame.expected(&self.expr, wanted, value));
        };

        let mut namespace = namespace.as_deref();
        if namespace.is_none() && metadata.is_none() && self.is_namespaced(&api_version, &kind) {
            namespace = own_namespace(frame);
        }
        Ok(ObjectRef::new(
            &api_version,
            &kind,
            namespace,
            &name,
            uid.as_deref(),
        ))
    }

    fn is_namespaced(&self, api_version: &str, kind: &str) -> bool {
        // By convention, the cluster-scoped twin of `Issuer` is `ClusterIssuer`.
        let by_name = || kind.strip_prefix("Cluster").is_none_or(str::is_empty);
        self.schemas
            .is_namespaced(api_version, kind)
            .unwrap_or_else(by_name)
    }
}

/// Refuses to follow a link into a namespace that the pack could not query.
pub(super) fn permit(frame: &Frame<'_>, named: &ObjectRef) -> Result<(), Stop> {
    match (own_namespace(frame), named.namespace()) {
        (Some(own), Some(other)) if own != other => {
            frame.permissions.require(Access::OtherNamespaces)
        }
        _ => Ok(()),
    }
}

fn own_namespace<'a>(frame: &Frame<'a>) -> Option<&'a str> {
    frame.object.at(Key::METADATA)?.at(Key::NAMESPACE)?.as_str()
}

/// A compiled `symptomOf`.
#[derive(Debug)]
pub(super) struct SymptomOf {
    objects: Naming,
    reasons: Arc<[Arc<str>]>,
}

impl SymptomOf {
    pub(super) fn compile(
        document: Option<&symptom::SymptomOf>,
        scope: &Scope,
        library: &Library<'_>,
    ) -> Result<Option<Self>, Error> {
        let Some(document) = document else {
            return Ok(None);
        };
        if let Some(extra) = document.reasons.get(MAX_REASONS) {
            return Err(extra.error(format!("`reasons` has at most {MAX_REASONS} entries")));
        }
        Ok(Some(Self {
            objects: Naming::compile(&document.objects, scope, library)?,
            reasons: document
                .reasons
                .iter()
                .map(camel_case)
                .collect::<Result<_, _>>()?,
        }))
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) {
        survey.identify_each(&self.objects.expr);
    }

    pub(super) fn link<'a>(&'a self, frame: &Frame<'a>) -> Result<Link, Stop> {
        let objects = self.objects.all(frame)?;
        objects.iter().try_for_each(|it| permit(frame, it))?;
        let reasons = Arc::clone(&self.reasons);
        Ok(Link { objects, reasons })
    }
}
