//! The built-in packs, through the binary: their own tests, lint, and how often they are right.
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

mod accuracy;
mod cases;
mod upgrade;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use support::{Run, celpack, repo};

#[test]
fn every_pack_passes_its_tests() {
    for pack in packs() {
        celpack().arg("test").arg(pack).run().exits(0);
    }
}

#[test]
fn every_pack_lints_with_no_warning() {
    for pack in packs() {
        lint(&pack, &[]);
    }
}

#[test]
#[ignore = "needs ../shared/data/crds"]
fn every_pack_fits_the_published_crds() {
    let unchecked = |args: &[&str]| -> usize {
        let count = |pack: &PathBuf| lint(pack, args)["unchecked"].as_array().unwrap().len();
        packs().iter().map(count).sum()
    };
    let crds = shared("crds");
    assert!(unchecked(&["--crds", crds.to_str().unwrap()]) < unchecked(&[]));
}

#[test]
fn every_pack_is_documented() {
    let manual = fs::read_to_string(repo("docs/packs.md")).unwrap();
    for pack in packs() {
        let name = pack.file_name().unwrap().to_str().unwrap();
        assert!(pack.join("README.md").is_file(), "{name} has no README");
        let link = format!("(../packs/{name}/README.md)");
        assert!(manual.contains(&link), "docs/packs.md lacks {link}");
    }
}

fn packs() -> Vec<PathBuf> {
    let entries = fs::read_dir(repo("packs")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let packs: Vec<_> = paths.filter(|path| path.is_dir()).collect();
    assert!(!packs.is_empty());
    packs
}

/// The report of a lint that must find nothing.
fn lint(pack: &Path, args: &[&str]) -> Value {
    let mut command = celpack();
    command.args(["lint", "-o", "json"]).args(args).arg(pack);
    let report = command.run().exits(0).json();
    assert_eq!(report["warnings"], json!([]), "{}", pack.display());
    report
}

/// Third-party data, which is kept beside the repository.
fn shared(path: &str) -> PathBuf {
    repo("../shared/data").join(path)
}
