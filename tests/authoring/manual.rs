//! Runs what `docs/tutorial.md` and `docs/authoring.md` show.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::registry::Registry;
use crate::support::{Run, celpack, repo};
use crate::{assert_problems, detection, lint, pack, path_with};

/// The fenced blocks of one language.
pub(crate) fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
#[ignore = "needs docker-registry, cosign and bash"]
fn the_tutorial_runs_as_written() {
    let page = fs::read_to_string(repo("docs/tutorial.md")).unwrap();
    let registry = Registry::start();
    let script = String::from_iter(blocks(&page, "sh")).replace("localhost:5000", registry.host());

    let (dir, binary) = (tempfile::tempdir().unwrap(), celpack());
    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", &script])
        .current_dir(dir.path())
        .env("HOME", dir.path());
    bash.env(
        "PATH",
        path_with(Path::new(binary.get_program()).parent().unwrap()),
    );
    let printed = bash.run().exits(0).stdout;

    let mut rest = printed.as_str();
    for line in blocks(&page, "text").flat_map(str::lines) {
        let (_, after) = rest
            .split_once(line)
            .unwrap_or_else(|| panic!("no `{line}` in:\n{printed}"));
        rest = after;
    }
}

#[test]
fn lint_says_what_the_manual_says() {
    let page = fs::read_to_string(repo("docs/authoring.md")).unwrap();
    let rows = |heading: &str| {
        let lines = page
            .lines()
            .skip_while(move |line| *line != heading)
            .skip_while(|line| !line.starts_with("|-"));
        let cells = lines.skip(1).map_while(|line| {
            line.strip_prefix("| ")?
                .strip_suffix(" |")?
                .split_once(" | ")
        });
        let rows: Vec<_> = cells
            .map(|(left, right)| [left, right].map(|cell| cell.replace("\\|", "|")))
            .collect();
        assert!(rows.len() >= 5, "{heading}");
        rows
    };
    let check = |code: &str| {
        let rule = detection(
            "a",
            "v1 Pod",
            &format!("when: >-\n  {}", code.trim_matches('`')),
        );
        lint(pack(&[&rule]).path(), &[])
    };

    for [code, words] in rows("### Errors") {
        assert_problems(&check(&code), &[&words], &[]);
    }
    for [code, words] in rows("### Warnings") {
        assert_problems(&check(&code), &[], &[&words]);
    }
    for [_, code] in rows("### Fields that may be absent") {
        assert_problems(&check(&code), &[], &[]);
    }
}
