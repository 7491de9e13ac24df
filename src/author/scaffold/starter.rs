//! Picks a first rule that suits a kind's schema.

use crate::language::schema::Schema;

/// The parts of a rule and of its two fixtures that depend on the kind.
pub(super) struct Starter {
    pub(super) rule: String,
    pub(super) reason: String,
    /// Completes "The Widget ...".
    pub(super) complaint: String,
    pub(super) when: String,
    /// One `name: CEL` for each line.
    pub(super) evidence: Vec<String>,
    /// The YAML that follows `metadata` in an object that the rule fires on.
    pub(super) broken: String,
    pub(super) healthy: String,
}

impl Starter {
    /// A rule on a condition if the kind has them, else on a phase, else on a stuck deletion.
    pub(super) fn for_schema(root: &Schema, condition: &str) -> Self {
        let status = root.field("status").map(|field| field.schema);
        let status = status.as_ref();
        status
            .and_then(|status| Self::on_condition(status, condition))
            .or_else(|| status.and_then(Self::on_phase))
            .unwrap_or_else(Self::on_deletion)
    }

    fn on_condition(status: &Schema, name: &str) -> Option<Self> {
        // Where a status keeps unknown fields, a field that it declares is the better guess.
        let is_declared = status.field_names().contains(&"conditions");
        if !is_declared && *status != Schema::Any {
            return None;
        }
        let condition = status.field("conditions")?.schema.element()?;
        let types = condition.field("type")?.schema;
        condition.field("status")?;
        let name = choose(&types, &[name])?;

        let read = |field: &str| format!("object.condition('{name}').?{field}");
        let shown = ["reason", "message"]
            .into_iter()
            .filter(|field| condition.field(field).is_some());
        let fixture = |status| {
            format!("status:\n  conditions:\n    - {{type: '{name}', status: '{status}'}}")
        };
        let mut evidence: Vec<_> = shown
            .map(|field| format!("{field}: {}", read(field)))
            .collect();
        if evidence.is_empty() {
            evidence.push(format!("status: {}", read("status")));
        }
        Some(Self {
            rule: format!("not-{}", name.to_lowercase()),
            reason: format!("Not{name}"),
            complaint: format!("reports that it is not {}", name.to_lowercase()),
            when: format!("{}.orValue('') == 'False'", read("status")),
            evidence,
            broken: fixture("False"),
            healthy: fixture("True"),
        })
    }

    fn on_phase(status: &Schema) -> Option<Self> {
        let declared = status.field_names();
        let field = ["phase", "state", "status"]
            .into_iter()
            .find(|name| declared.contains(name))?;
        let values = status.field(field)?.schema;
        let bad = choose(&values, &["Failed", "Error", "Degraded", "Aborted"])?;
        let good = choose(
            &values,
            &["Ready", "Running", "Succeeded", "Completed", "Healthy"],
        )?;
        Some(Self {
            rule: "failed".to_owned(),
            reason: "Failed".to_owned(),
            complaint: "reports that it has failed".to_owned(),
            when: format!("object.?status.?{field}.orValue('') == '{bad}'"),
            evidence: vec![format!("{field}: object.?status.?{field}")],
            broken: format!("status:\n  {field}: {bad}"),
            healthy: format!("status:\n  {field}: {good}"),
        })
    }

    fn on_deletion() -> Self {
        let deleted = "object.metadata.?deletionTimestamp";
        Self {
            rule: "stuck-deleting".to_owned(),
            reason: "StuckDeleting".to_owned(),
            complaint: "was deleted over an hour ago, and is still there".to_owned(),
            when: format!(
                "{deleted}.optMap(t, now - timestamp(t) > duration('1h')).orValue(false)"
            ),
            evidence: vec!["finalizers: object.metadata.?finalizers".to_owned()],
            broken: "  deletionTimestamp: '2025-12-31T00:00:00Z'".to_owned(),
            healthy: "  finalizers: [example.com/clean-up]".to_owned(),
        }
    }
}

/// The first of `wishes` that a field can hold, spelt as its schema spells it.
fn choose(field: &Schema, wishes: &[&str]) -> Option<String> {
    wishes.iter().find_map(|wish| match field {
        Schema::Any | Schema::String => Some((*wish).to_owned()),
        Schema::Enum(values) => values
            .iter()
            .find(|value| value.eq_ignore_ascii_case(wish))
            .cloned(),
        _ => None,
    })
}
