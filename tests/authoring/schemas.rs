//! The JSON Schemas in `schemas/`.

use std::fs;
use std::path::Path;

use jsonschema::Validator;
use serde_json::{Value, json};

use crate::support::{Run, celpack, repo};
use crate::yaml_files;

fn stored(format: &str) -> String {
    fs::read_to_string(repo(&format!("schemas/{format}.schema.json"))).unwrap()
}

fn validator(format: &str) -> Validator {
    jsonschema::validator_for(&serde_json::from_str(&stored(format)).unwrap()).unwrap()
}

fn documents(yaml: &str) -> Vec<Value> {
    let mut options = serde_saphyr::Options::default();
    // As in YAML 1.2, which editors follow, `n` and `no` are strings.
    options.strict_booleans = true;
    serde_saphyr::from_multiple_with_options(yaml, options).unwrap()
}

/// `document` must pass, and must fail once it has a key too many.
#[track_caller]
fn assert_exact(validator: &Validator, mut document: Value, origin: &Path) {
    let errors: Vec<_> = validator.iter_errors(&document).collect();
    assert!(errors.is_empty(), "{origin:?}: {errors:#?}");
    document["surplus"] = json!(1);
    assert!(!validator.is_valid(&document), "{origin:?}: {document}");
}

#[test]
fn the_stored_schemas_are_current() {
    for format in ["pack", "config", "report"] {
        let made = celpack().args(["schema", format]).run().exits(0).stdout;
        assert!(
            made == stored(format),
            "run `celpack schema {format} > schemas/{format}.schema.json`"
        );
    }
}

#[test]
fn every_document_of_the_built_in_packs_fits() {
    let validator = validator("pack");
    let is_data = |path: &Path| path.iter().any(|part| part == "fixtures" || part == "crds");
    let mut count = 0;
    for path in yaml_files(&repo("packs"))
        .iter()
        .filter(|path| !is_data(path))
    {
        for document in documents(&fs::read_to_string(path).unwrap()) {
            assert_exact(&validator, document, path);
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn every_config_in_the_test_data_and_the_manual_fits() {
    let validator = validator("config");
    let read = |path| (fs::read_to_string(&path).unwrap(), path);
    let mut texts: Vec<_> = yaml_files(&repo("testdata"))
        .into_iter()
        .map(read)
        .collect();
    let (manual, path) = read(repo("docs/config.md"));
    texts.extend(
        crate::manual::blocks(&manual, "yaml").map(|block| (block.to_owned(), path.clone())),
    );

    texts.retain(|(text, _)| text.lines().any(|line| line == "kind: Config"));
    assert!(!texts.is_empty());
    for (text, path) in texts {
        assert_exact(&validator, documents(&text).remove(0), &path);
    }
}

#[test]
fn a_real_report_fits() {
    let scan = ["scan", "-o", "json", "testdata/bench/objects.jsonl", "-"];
    let mut report = celpack().args(scan).feed("{\"kind\": 1}").exits(1).json();
    assert!(report["findings"][0].is_object() && report["errors"][0].is_object());

    let validator = validator("report");
    let errors: Vec<_> = validator.iter_errors(&report).collect();
    assert!(errors.is_empty(), "{errors:#?}");
    report["findings"][0]["severity"] = json!("dire");
    assert!(!validator.is_valid(&report));
}
