//! The author's kit, through the binary: `lint`, `new`, schemas, shells and the tutorial.
#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod cluster;
mod contract;
mod lint;
mod manual;
mod scaffold;
mod schemas;
mod shells;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::{Run, celpack};
use tempfile::TempDir;

const MANIFEST: &str = "
apiVersion: celpack.dev/v1
kind: Pack
name: p
version: 1.0.0
description: A pack.
settings:
  growth: {type: number, default: 2}
";

/// A pack with these documents in `rules.yaml`.
fn pack(documents: &[&str]) -> TempDir {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("pack.yaml"), MANIFEST).unwrap();
    fs::write(dir.path().join("rules.yaml"), documents.join("\n---\n")).unwrap();
    dir
}

/// A detection on `resource`, which is `APIVERSION KIND`, with more lines of YAML.
fn detection(name: &str, resource: &str, rest: &str) -> String {
    let (api_version, kind) = resource.split_once(' ').unwrap();
    format!(
        "kind: Detection\nname: {name}\nresource: {{apiVersion: '{api_version}', kind: '{kind}'}}\n\
         severity: info\nreason: Reason\nsummary: Summary.\n{rest}"
    )
}

/// Lint's JSON, whose exit status must agree with it.
#[track_caller]
fn lint(dir: &Path, flags: &[&str]) -> Value {
    let outcome = celpack()
        .args(["lint", "-o", "json"])
        .args(flags)
        .arg(dir)
        .run();
    let report = outcome.json();
    outcome.exits(i32::from(report["errors"][0].is_object()));
    report
}

/// Asserts that there is one problem for each of `errors` and of `warnings`, with those words.
#[track_caller]
fn assert_problems(report: &Value, errors: &[&str], warnings: &[&str]) {
    for (level, expected) in [("errors", errors), ("warnings", warnings)] {
        let found = report[level].as_array().unwrap();
        let agree = found
            .iter()
            .zip(expected)
            .all(|(problem, words)| problem.to_string().contains(words));
        assert!(
            agree && found.len() == expected.len(),
            "expected {level} {expected:?}: {report:#}"
        );
    }
}

/// Every file below `dir` whose name ends in `.yaml`.
fn yaml_files(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                yaml_files(&path)
            } else {
                vec![path]
            }
        })
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "yaml")
        })
        .collect()
}

/// A CRD for `a.example/v1 Widget` whose root has these properties.
fn widget_crd(properties: &str) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
         metadata: {{name: widgets.a.example}}\nspec:\n  group: a.example\n  scope: Namespaced\n  \
         names: {{kind: Widget, plural: widgets}}\n  versions:\n  - {{name: v1, served: true, storage: true, \
         schema: {{openAPIV3Schema: {{type: object, properties: {properties}}}}}}}\n"
    )
}

/// `PATH`, with `dir` in front.
fn path_with(dir: &Path) -> String {
    format!("{}:{}", dir.display(), std::env::var("PATH").unwrap())
}
