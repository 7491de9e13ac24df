//! Each wing of `src/` imports only from the wings before it.

#![allow(clippy::expect_used, clippy::indexing_slicing, reason = "a test")]

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

const WINGS: [&str; 8] = [
    "base", "language", "supply", "engine", "load", "runtime", "author", "internal",
];

/// What any wing may take from the crate's root, since it is all from `base`.
const FROM_BASE: [&str; 5] = [
    "Error",
    "ErrorKind",
    "Location",
    "printable",
    "printable_json",
];

/// The first parts of the paths from the crate's root that `source` has outside comments.
fn imports(source: &str) -> Vec<String> {
    let path = Regex::new(r"[^$]\bcrate::(\w+|\{[^;]*\})").expect("the pattern is valid");
    let lines = source.lines().filter(|it| !it.trim().starts_with("//"));
    let code = lines.collect::<Vec<_>>().join("\n");
    let groups = path.captures_iter(&code).map(|it| it.extract::<1>().1[0]);
    let paths = groups.flat_map(|group| group.trim_matches(['{', '}']).split(','));
    let roots = paths.filter_map(|path| path.split([':', ' ', '\n']).find(|it| !it.is_empty()));
    roots.map(str::to_owned).collect()
}

#[test]
fn imports_are_found_in_groups_and_not_in_comments() {
    let source = "/// [`crate::load`]\n use crate::base::text;\nuse crate::{Error, engine::rule};";
    assert_eq!(imports(source), ["base", "Error", "engine"]);
}

#[test]
fn a_wing_imports_only_from_those_before_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut strays = Vec::new();
    for (position, wing) in WINGS.iter().enumerate() {
        let allowed: Vec<_> = WINGS.iter().take(position + 1).chain(&FROM_BASE).collect();
        for entry in WalkDir::new(src.join(wing)) {
            let path = entry.unwrap().into_path();
            // A unit test may drive its module through a later wing.
            let is_test = path
                .strip_prefix(&src)
                .unwrap()
                .iter()
                .any(|it| it == "tests");
            if path.extension().is_some_and(|it| it == "rs") && !is_test {
                let imports = imports(&fs::read_to_string(&path).unwrap()).into_iter();
                let stray = imports.filter(|it| !allowed.contains(&&it.as_str()));
                strays.extend(stray.map(|it| format!("{} uses crate::{it}", path.display())));
            }
        }
    }
    assert!(strays.is_empty(), "{strays:#?}");
}

#[test]
fn src_holds_the_wings_the_root_and_the_binary() {
    let src = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    for entry in src {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            WINGS.contains(&&*name) || name == "lib.rs" || name == "bin",
            "{name}"
        );
    }
}
