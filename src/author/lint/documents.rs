//! Which expressions each document has, what they see, and what they must give.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::declared::{encoded_as, params_schema, settings_type};
use super::kinds::Kinds;
use super::scope::{Pack, Scope};
use super::tally::Tally;
use crate::author::Review;
use crate::base::error::did_you_mean;
use crate::base::yaml::{Ordered, Spanned};
use crate::engine::rule::command_holes;
use crate::engine::scope::{Compiler, Declarations, define_functions};
use crate::language::cel::Limits;
use crate::language::cel::check::Type;
use crate::language::schema::Schema;
use crate::supply::pack::check::CheckDocument;
use crate::supply::pack::conditions::Conditions;
use crate::supply::pack::detection::DetectionDocument;
use crate::supply::pack::diagnosis::{DiagnosisDocument, Propose};
use crate::supply::pack::manifest::Manifest;
use crate::supply::pack::symptom::SymptomOf;
use crate::supply::pack::{Cel, Documents};

pub(super) fn check(
    manifest: Option<&Manifest>,
    documents: &Documents,
    kinds: &Kinds<'_>,
    review: &mut Review,
) {
    let forms = documents.queries.iter();
    // The errors are dropped, since compiling the pack has reported them.
    let compiler = Compiler::new(Limits::default(), Arc::default());
    let functions = define_functions(&documents.functions, compiler, &mut Vec::new());
    let pack = Pack {
        compiler: Compiler::new(Limits::default(), functions),
        kinds,
        queries: forms
            .filter_map(|query| Some((query.name.as_str(), query.form().ok()?)))
            .collect(),
        settings: manifest.map_or(Type::Dyn, settings_type),
    };
    let mut linter = Linter {
        pack: &pack,
        documents,
        tally: Tally::default(),
        review,
    };
    linter.rules(manifest.map_or("", Manifest::name));
    linter.actions();
    linter.leftovers();
    linter.uncalled_functions();
    linter.tally.settle(linter.review);
}

struct Linter<'a> {
    pack: &'a Pack<'a>,
    documents: &'a Documents,
    tally: Tally<'a>,
    review: &'a mut Review,
}

impl<'a> Linter<'a> {
    fn rules(&mut self, pack_name: &str) {
        let mut detections = HashMap::new();
        for detection in &self.documents.detections {
            let mut scope = self.once_detected(detection);
            detections.insert(detection.name.as_str(), scope.clone());
            for (text, what, wanted) in [
                (&detection.key, "`key`", Type::Dyn),
                (&detection.since, "`since`", Type::Timestamp),
            ] {
                if let Some(text) = text {
                    scope.evaluate(text, what, &wanted);
                }
            }
            evidence(&mut scope, &detection.evidence);
            commands(&mut scope, &detection.commands);
            symptom_of(&mut scope, detection.symptom_of.as_ref());
            scope.finish(&mut self.tally, self.review);
        }

        let own_prefix = format!("{pack_name}/");
        for diagnosis in &self.documents.diagnoses {
            for explained in &diagnosis.explains {
                let name = explained.strip_prefix(&own_prefix).unwrap_or(explained);
                let scope = match detections.get(name) {
                    Some(detected) => detected.clone(),
                    None => Scope::open(self.pack, explained),
                };
                self.diagnosis(scope, diagnosis);
            }
        }
    }

    /// The scope of a detection whose `when` has held.
    fn once_detected(&self, detection: &'a DetectionDocument) -> Scope<'a> {
        let kinds = detection.resource.iter();
        let object = Type::one_of(
            kinds.map(|name| self.pack.kinds.type_of((&name.api_version, &name.kind))),
        );
        let mut scope = Scope::new(self.pack, &detection.name, object, Type::Dyn);
        scope.declare(&Declarations::of_detection(detection));
        scope.assume(&detection.when, "`when`");
        scope
    }

    fn diagnosis(&mut self, mut scope: Scope<'a>, diagnosis: &'a DiagnosisDocument) {
        scope.declare(&Declarations::of_diagnosis(diagnosis));
        if let Some(when) = &diagnosis.when {
            scope.assume(when, "`when`");
        }
        let mut seen = HashSet::new();
        for when in diagnosis.cases.iter().flat_map(|case| &case.when) {
            scope.condition(when, "`when`");
            if !seen.insert(when.trim()) {
                self.review.warn(
                    when.error("an earlier case has the same `when`, so this one never counts"),
                );
            }
        }
        symptom_of(&mut scope, diagnosis.symptom_of.as_ref());
        if let Some(culprit) = &diagnosis.culprit {
            scope.evaluate(culprit, "`culprit`", &Type::map(Type::Dyn, Type::Dyn));
        }
        evidence(&mut scope, &diagnosis.evidence);
        commands(&mut scope, &diagnosis.commands);
        if let Some(propose) = &diagnosis.propose {
            self.proposal(&mut scope, propose);
        }
        scope.finish(&mut self.tally, self.review);
    }

    fn proposal(&self, scope: &mut Scope<'a>, propose: &'a Propose) {
        if let Some(target) = &propose.target {
            scope.assume_filled(target);
        }
        if let Some(when) = &propose.when {
            scope.assume(when, "`when`");
        }

        let action = self
            .documents
            .actions
            .iter()
            .find(|action| *action.name == *propose.action);
        let params = action.map_or(Schema::Any, params_schema);
        for (name, text) in &propose.params {
            let declared = params.field(name);
            if declared.is_none() {
                let error = name.error(format!("the action has no parameter `{name}`"));
                scope.refuse(match did_you_mean(name, params.field_names()) {
                    Some(hint) => error.with_hint(hint),
                    None => error,
                });
            }
            let wanted = declared.map_or(Type::Dyn, |field| encoded_as(&field.schema));
            scope.evaluate(text, &format!("the parameter `{name}`"), &wanted);
        }

        let required =
            action.and_then(|action| action.params.as_ref()?.get("required")?.as_array());
        let mut required = required.into_iter().flatten().filter_map(Value::as_str);
        if let Some(name) =
            required.find(|name| propose.params.iter().all(|(given, _)| **given != *name))
        {
            scope.refuse(
                propose
                    .action
                    .error(format!("the action needs the parameter `{name}`")),
            );
        }
    }

    fn actions(&mut self) {
        for action in &self.documents.actions {
            let resource = &action.resource;
            let object = self
                .pack
                .kinds
                .type_of((&resource.api_version, &resource.kind));
            let params = Type::from(&params_schema(action));

            let mut scope = Scope::new(self.pack, &action.name, object.clone(), params.clone());
            scope.declare(&Declarations::of_action(action));
            for (when, _) in action.when.iter().flat_map(Conditions::iter) {
                scope.assume(when, "`when`");
            }
            scope.finish(&mut self.tally, self.review);

            let checks = self.documents.checks.iter();
            for check in checks.filter(|check| action.check.as_deref() == Some(&*check.name)) {
                self.check(check, &action.name, object.clone(), params.clone());
            }
        }
    }

    fn check(&mut self, check: &'a CheckDocument, label: &'a str, object: Type, params: Type) {
        let mut scope = Scope::new(self.pack, label, object, params);
        scope.declare(&Declarations::of_check(check));
        for (fails, _) in check.fails.iter().flat_map(Conditions::iter) {
            scope.condition(fails, "`fails`");
        }
        for (succeeds, _) in check.succeeds.iter() {
            scope.assume(succeeds, "`succeeds`");
        }
        scope.finish(&mut self.tally, self.review);
    }

    /// Lints the queries and checks that nothing uses, as far as that is possible without types.
    fn leftovers(&mut self) {
        let documents = self.documents;
        let with = (documents.detections.iter().map(|document| &document.with))
            .chain(documents.diagnoses.iter().map(|document| &document.with))
            .chain(documents.actions.iter().map(|document| &document.with))
            .chain(documents.checks.iter().map(|document| &document.with));
        let used: HashSet<_> = with.flatten().map(|(_, query)| query.as_str()).collect();
        // A document that could not be read may be the one that uses it.
        let is_certain = self.review.passed();
        for query in documents
            .queries
            .iter()
            .filter(|query| !used.contains(query.name.as_str()))
        {
            let mut scope = Scope::open(self.pack, &query.name);
            if let Ok(form) = query.form() {
                scope.query("answer", form);
            }
            scope.finish(&mut self.tally, self.review);
            if is_certain {
                self.review
                    .warn(query.name.error("nothing names this query under `with`"));
            }
        }

        let used: HashSet<_> = documents
            .actions
            .iter()
            .flat_map(|action| action.check.as_deref())
            .collect();
        for check in documents
            .checks
            .iter()
            .filter(|check| !used.contains(&*check.name))
        {
            self.check(check, &check.name, Type::Dyn, Type::Dyn);
            if is_certain {
                self.review
                    .warn(check.name.error("no action names this check"));
            }
        }
    }

    /// Checks the functions that no call has given types to.
    fn uncalled_functions(&mut self) {
        let functions = self.documents.functions.iter();
        let defined =
            functions.filter_map(|it| Some((it, self.pack.compiler.functions.get(&it.name)?)));
        let uncalled: Vec<_> = defined
            .filter(|(_, it)| !self.tally.has_counted(&it.text))
            .collect();
        let is_certain = self.review.passed();
        for (document, definition) in uncalled {
            let mut scope = Scope::open(self.pack, &document.name);
            scope.evaluate(&definition.text, "`returns`", &Type::Dyn);
            scope.finish(&mut self.tally, self.review);
            if is_certain {
                self.review
                    .warn(document.name.error("nothing calls this function"));
            }
        }
    }
}

fn evidence<'a>(scope: &mut Scope<'a>, evidence: &'a Ordered<Cel>) {
    for (_, text) in evidence {
        scope.evaluate(text, "evidence", &Type::Dyn);
    }
}

fn symptom_of<'a>(scope: &mut Scope<'a>, symptom_of: Option<&'a SymptomOf>) {
    if let Some(symptom_of) = symptom_of {
        let object = Type::map(Type::Dyn, Type::Dyn);
        let element = Type::one_of([object.clone(), Type::optional(object.clone())]);
        let wanted = Type::one_of([object, Type::list(element)]);
        scope.evaluate(&symptom_of.objects, "`objects`", &wanted);
    }
}

fn commands<'a>(scope: &mut Scope<'a>, commands: &'a [Spanned<String>]) {
    for command in commands {
        for (offset, name) in command_holes(command) {
            scope.mention(command, offset, name, "a command's hole", &Type::String);
        }
    }
}
