//! Picks a first rule that fits what a CRD says of its status.

use serde_json::Value;

use crate::base::json::{items_at, text_at};
use crate::language::schema::Schema;

/// Conditions that are `True` when all is well, the most telling first.
#[rustfmt::skip]
const GOOD_CONDITIONS: [&str; 10] = [
    "Ready", "Available", "Healthy", "Programmed", "Succeeded", "Synced", "Reconciled", "Established",
    "Running", "Accepted",
];
const BAD_CONDITIONS: [&str; 4] = ["Degraded", "Failed", "Stalled", "Error"];
const GOOD_PHASES: [&str; 5] = ["Ready", "Running", "Succeeded", "Completed", "Healthy"];
const BAD_PHASES: [&str; 4] = ["Failed", "Error", "Degraded", "Aborted"];

/// The parts of a rule and of its two fixtures that depend on the kind.
pub(super) struct Starter {
    pub(super) rule: String,
    pub(super) reason: String,
    /// Completes "The Widget ...".
    pub(super) complaint: String,
    /// What the rule takes for granted, and on what grounds, in lines.
    pub(super) assumption: String,
    pub(super) when: String,
    /// One `name: CEL` for each line.
    pub(super) evidence: Vec<String>,
    /// The YAML that follows `metadata` in an object that the rule fires on.
    pub(super) broken: String,
    pub(super) healthy: String,
}

/// A value that a CRD names, and where it does.
struct Clue<'a> {
    value: &'a str,
    source: &'static str,
}

impl Starter {
    pub(super) fn for_deployments(root: &Schema) -> Option<Self> {
        let conditions = conditions(&root.field("status")?.schema)?;
        let grounds = "Kubernetes keeps it on every Deployment.";
        Some(Self::on_condition(&conditions, "Available", grounds))
    }

    /// A rule on what `version`, an entry of the CRD's `spec.versions`, names. Failing that, a
    /// guess that the schema allows, and failing that a rule on a stuck deletion.
    pub(super) fn for_crd(root: &Schema, version: &Value) -> Self {
        let Some(status) = root.field("status").map(|field| field.schema) else {
            return Self::on_deletion();
        };
        let (conditions, phase) = (conditions(&status), phase(&status));
        let types = conditions.as_ref().and_then(|it| it.field("type"));
        let types = types.map_or(Schema::Any, |field| field.schema);
        let type_clues = clues(&types, version, "conditions");
        let on_condition = |clue: &Clue<'_>| {
            let conditions = conditions.as_ref()?;
            Some(Self::on_condition(conditions, clue.value, &clue.grounds()))
        };

        let known = [&GOOD_CONDITIONS[..], &BAD_CONDITIONS].concat();
        if let Some(starter) = choose(&type_clues, &known).and_then(on_condition) {
            return starter;
        }
        if let Some((field, values)) = &phase
            && let clues = clues(values, version, field)
            && let Some(bad) = choose(&clues, &BAD_PHASES)
        {
            let good = choose(&clues, &GOOD_PHASES).map(|clue| clue.value);
            return Self::on_phase(field, bad.value, good, &bad.grounds());
        }
        let listed = type_clues.iter().find(|clue| clue.source != DESCRIPTION);
        if let Some(starter) = listed.and_then(on_condition) {
            return starter;
        }
        match (conditions, phase) {
            (Some(conditions), _) if !matches!(types, Schema::Enum(_)) => {
                Self::on_condition(&conditions, "Ready", GUESSED)
            }
            (_, Some((field, Schema::Any | Schema::String))) => {
                Self::on_phase(field, "Failed", Some("Ready"), GUESSED)
            }
            _ => Self::on_deletion(),
        }
    }

    fn on_condition(condition: &Schema, name: &str, grounds: &str) -> Self {
        let read = |field: &str| format!("object.condition('{name}').?{field}");
        let mut shown = vec!["reason", "message"];
        shown.retain(|field| condition.field(field).is_some());
        if shown.is_empty() {
            shown.push("status");
        }
        let fixture = |status| {
            format!("status:\n  conditions:\n    - {{type: '{name}', status: '{status}'}}")
        };
        let lower = name.to_lowercase();
        let (bad, good, rule, reason, complaint);
        if BAD_CONDITIONS
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
        {
            (bad, good) = ("True", "False");
            (rule, reason) = (lower, capitalised(name));
            complaint = format!("reports the condition {name}");
        } else {
            (bad, good) = ("False", "True");
            (rule, reason) = (format!("not-{lower}"), format!("Not{}", capitalised(name)));
            complaint = format!("reports that it is not {lower}");
        }
        Self {
            rule,
            reason,
            complaint,
            assumption: format!(
                "the condition `{name}` is `{bad}` when something is wrong.\n{grounds}"
            ),
            when: format!("{}.orValue('') == '{bad}'", read("status")),
            evidence: shown
                .iter()
                .map(|field| format!("{field}: {}", read(field)))
                .collect(),
            broken: fixture(bad),
            healthy: fixture(good),
        }
    }

    fn on_phase(field: &str, bad: &str, good: Option<&str>, grounds: &str) -> Self {
        Self {
            rule: "failed".to_owned(),
            reason: "Failed".to_owned(),
            complaint: "reports that it has failed".to_owned(),
            assumption: format!("`status.{field}` is `{bad}` when something is wrong.\n{grounds}"),
            when: format!("object.?status.?{field}.orValue('') == '{bad}'"),
            evidence: vec![format!("{field}: object.?status.?{field}")],
            broken: format!("status:\n  {field}: {bad}"),
            healthy: match good {
                Some(good) => format!("status:\n  {field}: {good}"),
                None => "status: {}".to_owned(),
            },
        }
    }

    fn on_deletion() -> Self {
        let deleted = "object.metadata.?deletionTimestamp";
        Self {
            rule: "stuck-deleting".to_owned(),
            reason: "StuckDeleting".to_owned(),
            complaint: "was deleted over an hour ago, and is still there".to_owned(),
            assumption: "a deletion takes less than an hour.\n\
                         The CRD has no condition or phase that is known to mean a failure."
                .to_owned(),
            when: format!(
                "{deleted}.optMap(t, now - timestamp(t) > duration('1h')).orValue(false)"
            ),
            evidence: vec!["finalizers: object.metadata.?finalizers".to_owned()],
            broken: "  deletionTimestamp: '2025-12-31T00:00:00Z'".to_owned(),
            healthy: "  finalizers: [example.com/clean-up]".to_owned(),
        }
    }
}

const GUESSED: &str =
    "This is a guess, since the CRD does not say. Check it against a real object.";
const DESCRIPTION: &str = "a description";

impl Clue<'_> {
    fn grounds(&self) -> String {
        format!("The CRD names `{}` in {}.", self.value, self.source)
    }
}

/// The schema of one condition, if the status has or may have them.
fn conditions(status: &Schema) -> Option<Schema> {
    // Where a status keeps unknown fields, a field that it declares is the better guess.
    if !status.field_names().contains(&"conditions") && *status != Schema::Any {
        return None;
    }
    let condition = status.field("conditions")?.schema.element()?;
    condition.field("type").and(condition.field("status"))?;
    Some(condition)
}

fn phase(status: &Schema) -> Option<(&'static str, Schema)> {
    let declared = status.field_names();
    let mut names = ["phase", "state", "status"].into_iter();
    let name = names.find(|name| declared.contains(name))?;
    Some((name, status.field(name)?.schema))
}

/// What the CRD says that `status.FIELD`, or the type of one of its conditions, may be. `values`
/// is the schema of that text.
fn clues<'a>(values: &'a Schema, version: &'a Value, field: &str) -> Vec<Clue<'a>> {
    let mut clues = Vec::new();
    let mut note = |value: &'a str, source| {
        // It goes into CEL, YAML and a rule's name as it is.
        let is_word = value.starts_with(|c: char| c.is_ascii_alphabetic())
            && value.len() <= 40
            && value.chars().all(|c| c.is_ascii_alphanumeric());
        clues.extend(is_word.then_some(Clue { value, source }));
    };
    match values {
        Schema::Enum(values) => values.iter().for_each(|value| note(value, "an enum")),
        Schema::Any | Schema::String => {
            for column in items_at(version, "/additionalPrinterColumns") {
                // Such as `.status.conditions[?(@.type=="Ready")].status`.
                let path = text_at(column, "/jsonPath");
                if let [before, value, ")].status"] = *Vec::from_iter(path.split(['"', '\'']))
                    && before.starts_with(&format!(".status.{field}[?(@.type"))
                {
                    note(value, "a printer column");
                }
            }
            // A condition's own descriptions are boilerplate, which names conditions as examples.
            let pointer =
                format!("/schema/openAPIV3Schema/properties/status/properties/{field}/description");
            for word in text_at(version, &pointer).split(|c: char| !c.is_alphanumeric()) {
                if word.starts_with(char::is_uppercase) {
                    note(word, DESCRIPTION);
                }
            }
        }
        _ => {}
    }
    clues
}

/// The first of `wishes` that the CRD names, in any case.
fn choose<'c, 'a>(clues: &'c [Clue<'a>], wishes: &[&str]) -> Option<&'c Clue<'a>> {
    let named = |wish: &&str| {
        clues
            .iter()
            .find(|clue| clue.value.eq_ignore_ascii_case(wish))
    };
    wishes.iter().find_map(named)
}

fn capitalised(word: &str) -> String {
    let (initial, rest) = word.split_at_checked(1).unwrap_or(("", word));
    initial.to_ascii_uppercase() + rest
}
