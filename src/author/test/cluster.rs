//! The made-up cluster that a test runs on.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::Error;
use crate::base::yaml::{Ordered, Spanned};
use crate::engine::action::Plan;
use crate::engine::query::{Facts, ObjectRef, Sample, StandIn};
use crate::engine::scope::unknown;
use crate::language::object::{Object, Projection};
use crate::language::schema::split;
use crate::runtime::scan::Input;
use crate::supply::files::Files;
use crate::supply::pack::Documents;
use crate::supply::pack::query::Form;

#[derive(Clone, Debug, Default)]
pub(super) struct Cluster {
    objects: Vec<Value>,
    answers: BTreeMap<String, StandIn>,
}

impl Cluster {
    /// Adds objects, in place of any that an earlier moment had under the same names.
    pub(super) fn add(
        &mut self,
        paths: &[Spanned<String>],
        inline: &[Spanned<Value>],
        files: &Files,
    ) -> Result<(), Error> {
        let mut added = Vec::new();
        for path in paths {
            let bytes = files.get(path.trim_start_matches("./"));
            let bytes =
                bytes.ok_or_else(|| unknown(path, "file", files.iter().map(|(path, _)| path)))?;
            let values = Input::bytes(files.label(path), bytes).values()?;
            added.extend(values.into_iter().map(|value| path.clone().map(|_| value)));
        }
        added.extend_from_slice(inline);
        for object in &added {
            Object::from_value(object).map_err(|error| object.error(error.message()))?;
        }

        let of = |object: &Value| identity(&ObjectRef::from_json(object));
        let replaced: BTreeSet<_> = added.iter().map(|object| of(object)).collect();
        self.objects
            .retain(|object| !replaced.contains(&of(object)));
        self.objects
            .extend(added.into_iter().map(Spanned::into_inner));
        Ok(())
    }

    pub(super) fn merge(&mut self, patch: &Spanned<Value>) -> Result<(), Error> {
        let named = ObjectRef::from_json(patch);
        let position = self.only(named.kind(), named.namespace(), Some(named.name()));
        let position = position.map_err(|why| patch.error(why))?;
        if let Some(object) = self.objects.get_mut(position) {
            merge(object, patch);
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, name: &Spanned<String>) -> Result<(), Error> {
        let (kind, namespace, short) = match *name.split('/').collect::<Vec<_>>() {
            [kind, short] => (kind, None, short),
            [kind, namespace, short] => (kind, Some(namespace), short),
            _ => return Err(name.error("write `Kind/name` or `Kind/namespace/name`")),
        };
        let position = self.only(kind, namespace, Some(short));
        self.objects
            .remove(position.map_err(|why| name.error(why))?);
        Ok(())
    }

    pub(super) fn answer(
        &mut self,
        answers: &Ordered<Value>,
        documents: &Documents,
    ) -> Result<(), Error> {
        for (name, value) in answers {
            let query = documents.queries.iter().find(|query| query.name == *name);
            let query = query.ok_or_else(|| {
                unknown(
                    name,
                    "query",
                    documents.queries.iter().map(|it| it.name.as_str()),
                )
            })?;
            let answer = match query.form()? {
                Form::Logs(_) => lines(value)
                    .map(StandIn::Logs)
                    .ok_or("logs are a list of lines"),
                Form::Promql(_) => samples(value)
                    .map(StandIn::Metrics)
                    .ok_or("metrics are a number, or a list of `{labels, value}`"),
                _ => Err("this query is answered from the test's objects"),
            };
            self.answers
                .insert(name.to_string(), answer.map_err(|why| name.error(why))?);
        }
        Ok(())
    }

    /// Changes the plan's target as the API server would.
    pub(super) fn apply(&mut self, plan: &Plan) -> Result<(), Error> {
        let target = identity(plan.target());
        let is_target = |object: &&mut Value| identity(&ObjectRef::from_json(object)) == target;
        for object in self.objects.iter_mut().filter(is_target) {
            plan.apply_to(object)
                .map_err(|refusal| Error::invalid(refusal.to_string()))?;
            let changes_spec = plan.fields().any(|field| !field.starts_with("metadata"));
            if let Some(generation) = object
                .pointer_mut("/metadata/generation")
                .filter(|_| changes_spec)
            {
                *generation = generation
                    .as_i64()
                    .map(|number| number.saturating_add(1))
                    .into();
            }
        }
        Ok(())
    }

    pub(super) fn without_status(&self) -> Self {
        let mut bare = self.clone();
        for object in bare.objects.iter_mut().filter_map(Value::as_object_mut) {
            object.remove("status");
        }
        bare
    }

    pub(super) fn objects(&self, projection: &Projection) -> Result<Vec<Object>, Error> {
        self.objects
            .iter()
            .map(|object| projection.object_from_value(object))
            .collect()
    }

    pub(super) fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        for (query, answer) in &self.answers {
            facts.stand_in_for(query.clone(), answer.clone());
        }
        facts
    }

    /// The position of the one object that fits.
    pub(super) fn only(
        &self,
        kind: &str,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> Result<usize, String> {
        let fits = |object: &ObjectRef| {
            object.kind() == kind
                && name.is_none_or(|name| name == object.name())
                && (namespace.is_none() || namespace == object.namespace())
        };
        let all = self.objects.iter().map(ObjectRef::from_json).enumerate();
        let mut found = all.filter(|(_, object)| fits(object));
        let what = format!("{kind} {}", name.unwrap_or("object"));
        match (found.next(), found.next()) {
            (Some((position, _)), None) => Ok(position),
            (None, _) => Err(format!("the test has no {what}")),
            _ => Err(format!("the test has more than one {what}")),
        }
    }
}

/// What stays the same when an object is read in another version, or is made again.
fn identity(name: &ObjectRef) -> [String; 4] {
    let group = split(name.api_version()).0;
    let namespace = name.namespace().unwrap_or_default();
    [group, name.kind(), namespace, name.name()].map(str::to_owned)
}

/// RFC 7386.
fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else {
        return target.clone_from(patch);
    };
    let mut entries = target.as_object().cloned().unwrap_or_default();
    for (key, change) in changes {
        match change {
            Value::Null => drop(entries.remove(key)),
            _ => merge(entries.entry(key).or_insert(Value::Null), change),
        }
    }
    *target = entries.into();
}

fn lines(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        _ => value
            .as_array()?
            .iter()
            .map(|line| Some(format!("{}\n", line.as_str()?)))
            .collect(),
    }
}

fn samples(value: &Value) -> Option<Vec<Sample>> {
    let sample = |sample: &Value| {
        let fields = sample
            .as_object()
            .filter(|it| it.keys().all(|key| key == "labels" || key == "value"))?;
        let labels = fields
            .get("labels")
            .map(|labels| serde_json::from_value(labels.clone()));
        let labels: BTreeMap<String, String> = labels.transpose().ok()?.unwrap_or_default();
        // Prometheus writes values as text, and only text can say NaN.
        let value = fields.get("value")?;
        Some(Sample::new(
            labels,
            value.as_f64().or_else(|| value.as_str()?.parse().ok())?,
        ))
    };
    match value.as_f64() {
        Some(number) => Some(vec![Sample::new(BTreeMap::<String, String>::new(), number)]),
        None => value.as_array()?.iter().map(sample).collect(),
    }
}
