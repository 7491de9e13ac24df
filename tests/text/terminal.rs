//! Every command, on files and arguments.

use std::fs;

use crate::site::{Site, spoilt};
use crate::{HOSTILE, MARK, assert_inert};

const SCAN: &str = "scan --pack @pack @pack/fixtures";
const PLAN: &str = "plan p/set --pack @pack --object @pack/fixtures/objects.yaml";

#[test]
fn every_command_shows_hostile_text_escaped() {
    let site = Site::new();
    fs::write(site.path("broken.yaml"), format!("a: [{HOSTILE}")).unwrap();
    for (line, status) in [
        (SCAN, 1),
        (&format!("{SCAN} -o json"), 1),
        (&format!("{SCAN} -o yaml"), 1),
        (&format!("{SCAN} --explain found"), 1),
        (&format!("{SCAN} --explain errs"), 1),
        (&format!("{SCAN} --explain HOSTILE"), 2),
        (&format!("{SCAN} --now HOSTILE"), 2),
        (&format!("{SCAN} --HOSTILE"), 2),
        ("scan --pack @pack @broken.yaml", 2),
        ("scan --pack @pack @missing", 2),
        ("scan --pack @pack --cluster --kubeconfig @missing", 2),
        ("verify --config @celpack.yaml", 0),
        ("verify --config @celpack.yaml -o yaml", 0),
        ("verify --config @broken.yaml", 2),
        ("inspect --config @celpack.yaml", 0),
        ("inspect --pack @pack", 0),
        ("inspect --pack @pack -o json", 0),
        ("eval --object @pack/fixtures/objects.yaml object", 0),
        (
            "eval --object @pack/fixtures/objects.yaml {}[object.metadata.name]",
            1,
        ),
        ("eval HOSTILE", 1),
        (PLAN, 0),
        (
            "plan HOSTILE --pack @pack --object @pack/fixtures/objects.yaml",
            1,
        ),
        ("policy --pack @pack --service-account a:b", 0),
        ("rbac --pack @pack --service-account HOSTILE", 2),
        ("new @fresh --crd @crd.yaml", 0),
        ("new @fresh", 2),
        ("lint @pack --crds @crd.yaml", 1),
        ("lint @pack --crds @crd.yaml -o json", 1),
        ("test @pack", 1),
        ("test @pack -o json", 1),
        ("test @pack -o junit", 1),
        ("build @missing", 2),
        ("push @pack HOSTILE", 2),
        ("pull HOSTILE @pulled", 2),
        ("plugin check HOSTILE", 2),
    ] {
        let outcome = site.run(line);
        let text = assert_inert(&outcome, line);
        assert_eq!(outcome.code, status, "{line}: {text}");
        // A reference or an address is never repeated, as it may hold a password.
        let is_repeated = !["push", "pull", "plugin"]
            .iter()
            .any(|it| line.starts_with(it));
        assert!(text.contains(MARK) || !is_repeated, "{line}: {text}");
    }
}

#[test]
fn a_packs_file_cannot_have_a_hostile_name() {
    let site = Site::new();
    let name = HOSTILE.replace('/', "");
    fs::write(site.path(&format!("pack/{name}.sig")), "").unwrap();
    for (line, status) in [("lint @pack", 1), ("build @pack", 2), (SCAN, 2)] {
        assert_inert(&site.run(line).exits(status), line);
    }
}

/// Puts hostile text in each place of a file in turn. If the first command takes it, all are run.
fn spoil(file: &str, first: &str, others: &[&str]) {
    let site = Site::new();
    site.run(first).exits(0);
    let copies = spoilt(site.documents(file), HOSTILE);
    assert!(copies.len() > 5);
    for copy in copies {
        site.write(file, &copy);
        let outcome = site.run(first);
        assert_inert(&outcome, &format!("{first} on {copy}"));
        for line in others.iter().filter(|_| outcome.code == 0) {
            assert_inert(&site.run(line), &format!("{line} on {copy}"));
        }
    }
}

#[test]
fn any_place_in_a_pack() {
    let others = [
        SCAN,
        PLAN,
        "inspect --pack @pack",
        "test @pack",
        "policy --pack @pack --service-account a:b",
        "rbac --pack @pack --service-account a:b",
    ];
    spoil("pack/pack.yaml", "lint @pack", &others);
    spoil("pack/rules.yaml", "lint @pack", &others);
}

#[test]
fn any_place_in_a_config() {
    let others = [
        "inspect --config @celpack.yaml",
        "policy --config @celpack.yaml --service-account a:b",
        "rbac --config @celpack.yaml --service-account a:b",
    ];
    spoil("celpack.yaml", "verify --config @celpack.yaml", &others);
}

#[test]
fn any_place_in_an_object() {
    let eval = "eval --object @pack/fixtures/objects.yaml object";
    spoil("pack/fixtures/objects.yaml", eval, &[SCAN, PLAN]);
}
