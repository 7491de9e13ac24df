//! The `Diagnosis` document.

use schemars::JsonSchema;
use serde::Deserialize;

use super::symptom::SymptomOf;
use super::{Cel, Name};
use crate::base::yaml::{Ordered, Spanned};

super::kind!(Diagnosis);

/// Says why a detection fired, and may propose a fix.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct DiagnosisDocument {
    #[serde(rename = "kind")]
    _kind: Kind,
    pub(crate) name: Name,
    /// Detections, as `name` or `pack/name`. Their object, item and variables are in scope.
    pub(crate) explains: Vec<Name>,
    /// Diagnoses that, when they hold, replace this one.
    #[serde(default)]
    pub(crate) unless: Vec<Name>,
    /// Variables, as CEL.
    #[serde(default, rename = "let")]
    pub(crate) lets: Ordered<Cel>,
    /// Variables, as the names of queries.
    #[serde(default)]
    pub(crate) with: Ordered<Name>,
    /// CEL that is true when this is the cause. With `cases` it is optional, and guards them all.
    pub(crate) when: Option<Cel>,
    /// A table of causes, of which the first that holds counts.
    #[serde(default)]
    pub(crate) cases: Vec<Case>,
    /// The cause, as one CamelCase word. With `cases` it is optional, and counts if none holds.
    pub(crate) cause: Option<Spanned<String>>,
    /// The cause, as a fixed sentence.
    pub(crate) summary: Option<Spanned<String>>,
    /// What a person should do, as fixed text. It is also the default for the `cases`.
    pub(crate) advice: Option<Spanned<String>>,
    /// The URL of a page for whoever is on call.
    pub(crate) runbook: Option<Spanned<String>>,
    /// Fixed names and values, by which to route the finding.
    #[serde(default)]
    pub(crate) labels: Ordered<Spanned<String>>,
    /// Commands to show. `$name` and `$namespace` are the object's, and any other hole is a variable.
    #[serde(default)]
    pub(crate) commands: Vec<Spanned<String>>,
    pub(crate) symptom_of: Option<SymptomOf>,
    /// CEL for the object to blame, or for `{apiVersion, kind, name}`. Reports group by it.
    pub(crate) culprit: Option<Cel>,
    /// Values to show with the cause, as CEL. They are redacted and cut to size.
    #[serde(default)]
    pub(crate) evidence: Ordered<Cel>,
    pub(crate) propose: Option<Propose>,
}

impl DiagnosisDocument {
    /// Every expression but those in `commands`.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Cel> {
        let params = self.propose.iter().flat_map(|it| &it.params);
        let named = self.lets.iter().chain(&self.evidence).chain(params);
        named
            .map(|(_, text)| text)
            .chain(&self.when)
            .chain(self.cases.iter().flat_map(|it| &it.when))
            .chain(self.symptom_of.iter().map(|it| &it.objects))
            .chain(&self.culprit)
            .chain(self.propose.iter().flat_map(|it| &it.when))
    }
}

/// One row of a table of causes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    /// CEL that is true when this is the cause. The last row may leave it out.
    pub(crate) when: Option<Cel>,
    /// The cause, as one CamelCase word.
    pub(crate) cause: Spanned<String>,
    /// The cause, as a fixed sentence.
    pub(crate) summary: Spanned<String>,
    /// What a person should do, as fixed text.
    pub(crate) advice: Option<Spanned<String>>,
}

/// The action that would remove the cause.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Propose {
    /// An action of this pack.
    pub(crate) action: Name,
    /// `object`, the default, or a `with` variable.
    pub(crate) target: Option<Name>,
    /// CEL that guards the plan, not the cause.
    pub(crate) when: Option<Cel>,
    /// The action's parameters, as CEL. An empty optional is left out.
    #[serde(default)]
    pub(crate) params: Ordered<Cel>,
}
