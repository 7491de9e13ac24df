//! Runs a pack's `Test` documents through the real engine, offline.
//!
//! Beyond what the tests say, every rule must fire in one of them and stay quiet in one, and must
//! not err on their objects once `status` is removed.

mod cluster;
mod compare;
mod coverage;
mod junit;
mod report;
mod scenario;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use coverage::Coverage;
pub use junit::junit;
pub use report::{Case, TestReport};
use scenario::Scenario;

use crate::Error;
use crate::base::redact::{Pattern, Redactor};
use crate::engine::catalog::{Catalog, Pack, PackOptions};
use crate::supply::pack::Documents;
use crate::supply::pack::redaction::RedactionDocument;
use crate::supply::pack::test::TestDocument;
use crate::supply::source::Builtins;
use crate::supply::trust::Verified;

/// Runs the tests of `pack`.
///
/// A diagnosis of another pack's detection is tested with that pack, which is looked for among
/// `others` and then among the built-in ones.
///
/// # Errors
///
/// [`Invalid`](crate::ErrorKind::Invalid) if a pack does not compile. A failed test is no error.
pub fn run_tests(pack: &Verified, others: &[Verified]) -> Result<TestReport, Error> {
    let compiled = Pack::compile(pack, &PackOptions::unrestricted())?;
    let documents = Documents::read(pack.files(), &mut Vec::new());
    let companions = companions(pack, &documents, others)?;
    let link = |own: Pack| {
        companions
            .iter()
            .cloned()
            .fold(Catalog::builder().pack(own), |all, it| all.pack(it))
            .build()
    };
    let catalog = link(compiled)?;
    let catalog_for = |test: &TestDocument| {
        if test.settings.is_empty() {
            return Ok(catalog.clone());
        }
        let options = PackOptions {
            settings: test.settings.clone(),
            ..PackOptions::unrestricted()
        };
        link(Pack::compile(pack, &options)?)
    };

    let mut coverage = Coverage::default();
    let mut cases = Vec::new();
    for test in &documents.tests {
        let run = |catalog| Scenario::run(test, pack, &documents, &catalog, &mut coverage);
        let failures = catalog_for(test)
            .and_then(run)
            .unwrap_or_else(|error| vec![error]);
        cases.push(Case {
            name: test.name.to_string(),
            failures,
        });
    }
    for redaction in &documents.redactions {
        let name = format!("redaction {}", redaction.name);
        cases.push(Case {
            name,
            failures: try_examples(redaction)?,
        });
    }
    let name = pack.manifest().name();
    Ok(TestReport {
        pack: name.to_owned(),
        has_tests: !documents.tests.is_empty(),
        written: cases,
        rules: coverage.cases(name, &documents, &catalog),
    })
}

/// The other packs that this one's diagnoses and tests name, as far as they can be found.
fn companions(
    pack: &Verified,
    documents: &Documents,
    others: &[Verified],
) -> Result<Vec<Pack>, Error> {
    let references = documents
        .diagnoses
        .iter()
        .flat_map(|it| it.explains.iter().chain(&it.unless));
    let roots = documents.tests.iter().flat_map(|test| &test.packs);
    let names: BTreeSet<_> = references
        .filter_map(|id| Some(id.split_once('/')?.0))
        .chain(roots.clone().map(|name| name.as_str()))
        .collect();
    let builtins = Builtins::standard();

    let mut companions = Vec::new();
    for name in names
        .into_iter()
        .filter(|name| *name != pack.manifest().name())
    {
        let verified = match others.iter().find(|other| other.manifest().name() == name) {
            Some(given) => given.clone(),
            None if builtins.names().any(|it| it == name) => {
                Verified::dangerously_unsigned(builtins.files(name)?)?
            }
            None => match roots.clone().find(|root| root.as_str() == name) {
                Some(root) => {
                    let error = root.error(format!("no pack is named `{name}`"));
                    return Err(error.with_hint("name that pack's directory as well"));
                }
                None => continue,
            },
        };
        let options = PackOptions {
            is_builtin: builtins.names().any(|it| it == name),
            ..PackOptions::unrestricted()
        };
        companions.push(Pack::compile(&verified, &options)?);
    }
    Ok(companions)
}

fn try_examples(redaction: &RedactionDocument) -> Result<Vec<Error>, Error> {
    let redactor = Redactor::base().with([Pattern::compile(&redaction.pattern)?]);

    let missed = redaction
        .hides
        .iter()
        .filter(|text| redactor.redact(text) == text.as_str());
    let missed = missed.map(|text| text.error("nothing is hidden in this example"));
    let changed = redaction.keeps.iter().filter_map(|text| {
        let redacted = redactor.redact(text);
        (redacted != **text).then(|| text.error(format!("this example becomes `{redacted}`")))
    });
    Ok(missed.chain(changed).collect())
}
