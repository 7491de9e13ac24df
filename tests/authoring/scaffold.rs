//! `celpack new`.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::support::{Run, celpack, repo};
use crate::{assert_problems, lint, widget_crd, yaml_files};

/// Makes a pack that must be sound in every way, and returns its rules.
#[track_caller]
fn scaffold(name: &str, crd: Option<&Path>) -> String {
    let parent = TempDir::new().unwrap();
    let dir = parent.path().join(name);
    let flags = crd.into_iter().flat_map(|crd| [Path::new("--crd"), crd]);
    celpack().arg("new").arg(&dir).args(flags).run().exits(0);

    let report = lint(&dir, &[]);
    assert_problems(&report, &[], &[]);
    assert_eq!(report["unchecked"], serde_json::json!([]));
    celpack().arg("test").arg(&dir).run().exits(0);

    let read = |path| fs::read_to_string(dir.join(path)).unwrap();
    let sum = read("pack.sum");
    celpack().arg("build").arg(&dir).run().exits(0);
    assert_eq!(read("pack.sum"), sum);

    let rules = read("rules.yaml");
    let modeline = rules.lines().next().unwrap();
    let schema = modeline
        .strip_prefix("# yaml-language-server: $schema=")
        .unwrap();
    assert_eq!(
        read(schema),
        fs::read_to_string(repo("schemas/pack.schema.json")).unwrap()
    );
    rules
}

#[test]
fn a_new_pack_is_sound_whatever_its_directory_is_called() {
    for name in ["plain", "My_Pack.v2", "123", "true"] {
        assert!(scaffold(name, None).contains("kind: Deployment"));
    }
}

#[test]
fn the_first_rule_suits_the_schema() {
    let dir = TempDir::new().unwrap();
    let crd = dir.path().join("crd.yaml");
    let status = |properties| format!("{{status: {{type: object, properties: {properties}}}}}");
    let bare = "{conditions: {type: array, items: {type: object, properties: {type: {type: string}, status: {type: string}}}}}";
    for (properties, words) in [
        (status(bare), "condition('Ready')"),
        (
            "{status: {x-kubernetes-preserve-unknown-fields: true}}".into(),
            "condition('Ready')",
        ),
        (
            status("{state: {type: string, enum: [ready, error]}}"),
            "?state.orValue('') == 'error'",
        ),
        (status("{phase: {type: integer}}"), "deletionTimestamp"),
        ("{}".into(), "deletionTimestamp"),
    ] {
        fs::write(&crd, widget_crd(&properties)).unwrap();
        assert!(
            scaffold("widgets", Some(&crd)).contains(words),
            "{properties}"
        );
    }
}

#[test]
fn nothing_is_overwritten_or_half_made() {
    let dir = TempDir::new().unwrap();
    let file = dir.path().join("rules.yaml");
    fs::write(&file, "kind: Mine").unwrap();
    celpack().arg("new").arg(dir.path()).run().exits(2);
    celpack().arg("new").arg(&file).run().exits(2);
    celpack()
        .arg("new")
        .arg(dir.path().join("a"))
        .arg("--crd")
        .arg(&file)
        .run()
        .exits(2);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(file).unwrap(), "kind: Mine");
}

#[test]
#[ignore = "needs ../shared"]
fn every_real_crd_gives_a_sound_pack() {
    let crds = yaml_files(&repo("../shared/data/crds"));
    assert!(crds.len() >= 8);
    for crd in crds {
        assert!(
            !scaffold("add-on", Some(&crd)).contains("deletionTimestamp"),
            "{crd:?}"
        );
    }
}
