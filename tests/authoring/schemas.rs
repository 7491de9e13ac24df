//! The JSON Schemas in `schemas/`.

use std::fs;
use std::path::Path;

use jsonschema::Validator;
use serde_json::{Value, json};

use crate::support::{Run, celpack, repo};
use crate::{pack, yaml_files};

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
    assert!(validator.is_valid(&document), "{origin:?}: {document}");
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
    let objects = "
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: shop
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: u, controller: true}]
spec: {containers: [{name: app, resources: {limits: {memory: 128Mi}}}]}
status:
  qosClass: Burstable
  containerStatuses:
    - name: app
      containerID: c
      state: {terminated: {reason: OOMKilled, finishedAt: '2020-01-01T00:00:00Z'}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, uid: u}
spec: {replicas: 1, template: {spec: {containers: [{name: app, resources: {limits: {memory: 128Mi}}}]}}}
---
kind: Malformed
";
    let dir = pack(&[crate::lint::WHOLE]);
    let mut scan = celpack();
    scan.args(["scan", "-o", "json", "--fail-on=info", "-", "--pack"])
        .arg(dir.path());
    let mut report = scan.feed(objects).exits(1).json();
    for part in ["/findings/0/diagnoses/0/plan", "/errors/0", "/problems/0"] {
        assert!(report.pointer(part).is_some(), "{part}: {report:#}");
    }

    let validator = validator("report");
    let errors: Vec<_> = validator.iter_errors(&report).collect();
    assert!(errors.is_empty(), "{errors:#?}");
    report["findings"][0]["severity"] = json!("dire");
    assert!(!validator.is_valid(&report));
}
