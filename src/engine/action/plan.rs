//! A checked change to one object, and how it is made from an action.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::patch::{Draft, Operation};
use super::step::{Source, Step};
use super::{Action, Path, Reason, Refusal, Violation};
use crate::base::redact::MASK;
use crate::base::structural;
use crate::engine::policy::short_hash;
use crate::engine::query::ObjectRef;

/// A change to one object that lies within an action's bounds.
///
/// A plan is a proposal, not a permission: the executor plans again before it writes, so one that
/// was stored, sent or tampered with can do no more than a fresh one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    action: String,
    pack_digest: String,
    target: ObjectRef,
    #[schemars(schema_with = "structural::any_map")]
    params: Value,
    patch: Vec<Operation>,
    changes: Vec<Change>,
    diff: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    undo: Vec<Operation>,
    irreversible: bool,
    needs_approval: bool,
}

/// What a [`Plan`] does to one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    #[schemars(with = "String")]
    pub(super) path: Path,
    #[serde(default)]
    #[schemars(schema_with = "structural::any")]
    pub(super) old: Option<Value>,
    #[schemars(schema_with = "structural::any")]
    pub(super) new: Value,
    /// What the field stands for while it is absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "structural::any")]
    pub(super) default: Option<Value>,
    /// How many maps the patch creates above the field, for a revert to remove.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(super) created_parents: usize,
}

impl Action {
    /// Checks the target and the parameters, so that a precondition can rely on them.
    pub(crate) fn admit(&self, target: &ObjectRef, params: &Value) -> Result<(), Refusal> {
        let admitted = self
            .check_target(target)
            .and_then(|()| self.params.validate(params));
        admitted.map(|_| ()).map_err(|why| self.refusal(why))
    }

    /// Plans a change to `object`. The precondition is the caller's to check.
    pub(crate) fn plan(
        &self,
        object: &Value,
        params: &Value,
        now: SystemTime,
        redact: impl Fn(&str) -> String,
    ) -> Result<Plan, Refusal> {
        let plan = self.draft(object, params, now);
        let plan = plan.map_err(|why| self.refusal(why).map_text(&redact))?;
        // A plan must be exact to be of use, so one that would show a secret cannot be masked.
        let old_values = plan.changes.iter().filter_map(Change::old_value);
        if old_values
            .filter_map(Value::as_str)
            .any(|text| text.contains(MASK) || redact(text) != text)
        {
            let message = "the current value looks like a secret";
            return Err(Refusal::new(&self.id, Reason::Schema, message));
        }
        Ok(plan)
    }

    pub(super) fn refusal(&self, why: Violation) -> Refusal {
        Refusal::new(&self.id, why.reason, why.message)
    }

    fn draft(&self, object: &Value, params: &Value, now: SystemTime) -> Result<Plan, Violation> {
        let target = ObjectRef::from_json(object);
        self.check_target(&target)?;
        let arguments = self.params.validate(params)?;

        let mut changes: Vec<Change> = Vec::new();
        let mut irreversible = self.irreversible;
        let mut unchanged = Violation::new(Reason::NoChange, "no step has its parameters");
        for step in &self.steps {
            match step.change(object, arguments, now) {
                Ok(None) => {}
                Ok(Some(change)) if changes.iter().any(|other| other.path == change.path) => {
                    let message = format!("two steps would both set {}", change.path);
                    return Err(Violation::new(Reason::Schema, message));
                }
                Ok(Some(change)) => {
                    irreversible |= !step.bounds.can_restore(change.restored(), &change.new);
                    changes.push(change);
                }
                Err(refusal) if refusal.reason == Reason::NoChange => unchanged = refusal,
                Err(refusal) => return Err(refusal),
            }
        }
        if changes.is_empty() {
            return Err(unchanged);
        }

        let mut draft = Draft::new(object);
        for change in &changes {
            draft.set(&change.path, change.new.clone())?;
        }
        let patch = draft.take_patch();
        Ok(Plan {
            action: self.id.clone(),
            pack_digest: self.pack_digest.clone(),
            target,
            params: params.clone(),
            patch,
            diff: changes.iter().map(Change::diff).collect(),
            undo: if irreversible {
                Vec::new()
            } else {
                // A person may apply this much later, when a created map holds what others have added.
                undo(draft, &changes, |_| 0)?
            },
            changes,
            irreversible,
            needs_approval: irreversible || self.always_needs_approval,
        })
    }

    pub(super) fn check_target(&self, target: &ObjectRef) -> Result<(), Violation> {
        if !self.resource.matches(target.api_version(), target.kind()) {
            let message = format!("the action applies only to {}", self.resource);
            return Err(Violation::new(Reason::Schema, message));
        }
        match &self.namespaces {
            Some(granted) if !granted.contains(target.namespace().unwrap_or_default()) => {
                let granted = Vec::from_iter(granted.iter().map(String::as_str)).join(", ");
                let message = format!("the action is granted only in {granted}");
                Err(Violation::new(Reason::NotGranted, message))
            }
            _ => Ok(()),
        }
    }
}

impl Step {
    /// `None` if a parameter of the step is absent.
    fn change(
        &self,
        object: &Value,
        params: &Map<String, Value>,
        now: SystemTime,
    ) -> Result<Option<Change>, Violation> {
        let given = match &self.source {
            Source::Param(name) => params.get(name).cloned(),
            Source::Literal(value) => Some(value.clone()),
            // A time that cannot be written is refused below, as any mistyped value is.
            Source::Now => Some(
                jiff::Timestamp::try_from(now)
                    .ok()
                    .map(|now| format!("{now:.0}"))
                    .into(),
            ),
        };
        let (Some(given), Some(path)) = (given, self.path.bind(params)?) else {
            return Ok(None);
        };
        let place = path.locate(object)?;
        let new = self.bounds.coerce(&given).and_then(|new| {
            self.bounds
                .check(place.value.or(self.default.as_ref()), &new)
                .map(|()| new)
        });
        Ok(Some(Change {
            old: place.value.cloned(),
            new: new
                .map_err(|why| Violation::new(why.reason, format!("{path}: {}", why.message)))?,
            default: self.default.clone(),
            created_parents: place.missing_parents,
            path,
        }))
    }
}

/// The patch that takes `changes` back out of `draft`. `parents` says how many maps above a removed
/// field go with it, if they hold nothing else.
pub(super) fn undo(
    mut draft: Draft,
    changes: &[Change],
    parents: fn(&Change) -> usize,
) -> Result<Vec<Operation>, Violation> {
    for change in changes.iter().rev() {
        match change.restored() {
            Some(old) => draft.set(&change.path, old.clone())?,
            None => draft.remove(&change.path, parents(change))?,
        }
    }
    Ok(draft.take_patch())
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Plan {
    /// Names the plan. It stays the same while the action, its pack, the target, the parameters and
    /// the old values do.
    pub fn id(&self) -> String {
        // The new values follow from these, but for a stamp's, which differs at every look.
        let old = Vec::from_iter(self.changes.iter().map(|it| (&it.path, &it.old)));
        let parts = (&self.action, &self.pack_digest, &self.target, &self.params);
        let mut parts = serde_json::json!([parts, old]);
        parts.sort_all_objects();
        short_hash(&parts.to_string())
    }

    /// The action's id, `pack/name`.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// The content digest of the action's pack.
    pub fn pack_digest(&self) -> &str {
        &self.pack_digest
    }

    /// The object to change.
    pub fn target(&self) -> &ObjectRef {
        &self.target
    }

    /// The parameters, as given.
    pub fn params(&self) -> &Value {
        &self.params
    }

    /// The minimal JSON Patch, for the object as it was planned against.
    pub fn patch(&self) -> Value {
        serde_json::json!(self.patch)
    }

    /// The JSON Patch that takes [`patch`](Self::patch) back, unless the plan is irreversible.
    ///
    /// It leaves a map that the patch created, since others may have added to that by then.
    pub fn undo(&self) -> Option<Value> {
        (!self.irreversible).then(|| serde_json::json!(self.undo))
    }

    /// Each field that changes, with its old and new value.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The changes as `-` and `+` lines.
    pub fn diff(&self) -> &str {
        &self.diff
    }

    /// What the undo changes, as `-` and `+` lines.
    #[cfg(feature = "kube")]
    pub(crate) fn undo_diff(&self) -> String {
        let diff = |it: &Change| it.diff_between(Some(&it.new), it.restored());
        self.changes.iter().map(diff).collect()
    }

    /// Whether the action says so, or the admission policy would deny the undo.
    pub fn is_irreversible(&self) -> bool {
        self.irreversible
    }

    /// Whether the plan is irreversible, or the admin wants to approve every use of the action.
    pub fn needs_approval(&self) -> bool {
        self.needs_approval
    }

    #[cfg(feature = "kube")]
    pub(crate) fn operations(&self) -> &[Operation] {
        &self.patch
    }

    /// Makes the change in a copy of the target, as the API server would.
    pub(crate) fn apply_to(&self, object: &mut Value) -> Result<(), Refusal> {
        let mut draft = Draft::new(object);
        for change in self.changes() {
            let set = draft.set(&change.path, change.new.clone());
            set.map_err(|why| Refusal::new(self.action(), why.reason, why.message))?;
        }
        *object = draft.into_object();
        Ok(())
    }

    /// The path of each field that changes.
    pub(crate) fn fields(&self) -> impl Iterator<Item = String> {
        self.changes.iter().map(Change::path)
    }
}

impl Change {
    /// The field, with list elements picked by key: `spec.containers[name=app].tty`.
    pub fn path(&self) -> String {
        self.path.to_string()
    }

    /// The value before, unless the field was absent.
    pub fn old_value(&self) -> Option<&Value> {
        self.old.as_ref()
    }

    /// The value after.
    pub fn new_value(&self) -> &Value {
        &self.new
    }

    /// What an undo writes; with `None`, it removes the field.
    pub(super) fn restored(&self) -> Option<&Value> {
        self.old.as_ref().or(self.default.as_ref())
    }

    fn diff(&self) -> String {
        self.diff_between(self.old.as_ref(), Some(&self.new))
    }

    fn diff_between(&self, before: Option<&Value>, after: Option<&Value>) -> String {
        let line = |sign, value: &Value| match value {
            Value::String(text) => format!("{sign} {}: {text}\n", self.path),
            _ => format!("{sign} {}: {value}\n", self.path),
        };
        let lines = [
            before.map(|value| line('-', value)),
            after.map(|value| line('+', value)),
        ];
        lines.into_iter().flatten().collect()
    }
}
