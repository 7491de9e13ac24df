//! `celpack new`.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::support::{Run, celpack, repo};
use crate::{assert_problems, lint, widget_crd, yaml_files};

/// Makes a pack that must be sound in every way, and returns its rules.
#[track_caller]
fn scaffold(name: &str, crds: &[&Path]) -> String {
    let parent = TempDir::new().unwrap();
    let dir = parent.path().join(name);
    let flags = crds.iter().flat_map(|crd| [Path::new("--crd"), crd]);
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
        assert!(scaffold(name, &[]).contains("kind: Deployment"));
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
        assert!(scaffold("widgets", &[&crd]).contains(words), "{properties}");
    }
}

#[test]
fn the_rule_follows_what_the_crd_names_and_says_so() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("crd.yaml");
    let crd = |list: &str, types: &str, more: &str| {
        widget_crd(&format!(
            "{{status: {{type: object, properties: {{{more} conditions: {{type: array, {list} items: \
             {{type: object, properties: {{status: {{type: string}}, type: {{type: string, {types}}}}}}}}}}}}}}}"
        ))
    };
    let with_column = |name: &str| {
        let column = format!(r#"{{jsonPath: '.status.conditions[?(@.type == "{name}")].status'}}"#);
        crd("", "", "").replace(
            "served:",
            &format!("additionalPrinterColumns: [{column}], served:"),
        )
    };
    let phase = "phase: {type: string, enum: [Up, Failed]},";
    for (crd, when, grounds) in [
        (
            crd("", "description: Such as Available", ""),
            "'Ready').?status.orValue('') == 'False'",
            "a guess",
        ),
        (
            crd("", "enum: [Paused, Synced]", ""),
            "'Synced').?status.orValue('') == 'False'",
            "an enum",
        ),
        (
            crd("", "enum: [Paused, degraded]", ""),
            "'degraded').?status.orValue('') == 'True'",
            "an enum",
        ),
        (
            crd("description: Progressing or Available,", "", ""),
            "'Available'",
            "a description",
        ),
        (
            with_column("Programmed"),
            "'Programmed'",
            "a printer column",
        ),
        (
            with_column("Provisioned"),
            "'Provisioned'",
            "a printer column",
        ),
        (
            crd("", "", phase),
            "?phase.orValue('') == 'Failed'",
            "an enum",
        ),
        (
            crd("", r#"enum: ["x') || true\n"]"#, ""),
            "deletionTimestamp",
            "no condition or phase",
        ),
    ] {
        fs::write(&path, &crd).unwrap();
        let rules = scaffold("widgets", &[&path]);
        assert!(rules.contains(when), "{rules}");
        assert!(
            rules.contains("# Assumed: ") && rules.contains(grounds),
            "{rules}"
        );
    }
}

#[test]
fn several_files_give_a_rule_for_each_kind() {
    let dir = TempDir::new().unwrap();
    let widget = widget_crd("{}");
    let gadget = widget
        .replace("idget", "adget")
        .replace("Namespaced", "Cluster");
    let (first, second) = (dir.path().join("a.yaml"), dir.path().join("b.yaml"));
    fs::write(&first, format!("{widget}---\n{gadget}")).unwrap();
    fs::write(&second, widget.replace("a.example", "b.example")).unwrap();

    let rules = scaffold("all", &[&first, &second, &first]);
    let names: Vec<_> = rules
        .lines()
        .filter_map(|line| line.strip_prefix("name: "))
        .collect();
    assert_eq!(
        names,
        [
            "widget-stuck-deleting",
            "wadget-stuck-deleting",
            "widget-3-stuck-deleting"
        ]
    );

    for (args, status) in [
        ("x --crd a.yaml b.yaml", 0),
        ("--crd a.yaml b.yaml y", 0),
        ("--crd a.yaml z", 0),
        ("--crd a.yaml b.yaml", 2),
        ("--crd missing.yaml", 2),
    ] {
        celpack()
            .current_dir(&dir)
            .arg("new")
            .args(args.split(' '))
            .run()
            .exits(status);
    }
    for (pack, files) in [("x", 2), ("y", 2), ("z", 1)] {
        assert_eq!(yaml_files(&dir.path().join(pack).join("crds")).len(), files);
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
            !scaffold("add-on", &[&crd]).contains("deletionTimestamp"),
            "{crd:?}"
        );
    }
}
