//! The table and Markdown.

use std::process::Command;

use regex::Regex;
use serde_json::json;

use crate::incident::{Site, cluster, failing, object, pod};
use crate::support::{Run, repo};

#[track_caller]
fn assert_shows(printed: &str, part: &str) {
    assert!(printed.contains(part), "{part}\nis not in\n{printed}");
}

#[test]
fn a_problem_leads_with_its_root_and_what_is_pending_comes_before_info() {
    let mut objects = cluster();
    objects.push(pod("idle-1", json!({"slow": true})));
    let expected = "\
critical  Node dead: NodeDown
  problem   The node is down. (p/node-down)
  root      Node dead: NodeDown
            └─ Pod shop/web-1: Lost
               └─ Service shop/web: NoEndpoints
  try       kubectl describe node dead
  runbook   https://runbooks.example/nodes

warning   ReplicaSet shop/db-rs: Failing
  problem   A container fails. (p/failing)
  root      Pod db-1 [app]: Failing
  evidence  exitCode: 1
            said: no space left

warning   ReplicaSet shop/idle-rs: Starved (pending)
  problem   The Pod is slow. (p/slow)
  cause     It has too little CPU.
  root      Pod idle-1: Slow

info      Node master: Cordoned

more      `-o wide` shows everything, and `--no-wait` opens what is pending.
12 objects: 5 findings in 3 problems, 1 pending
";
    assert_eq!(Site::new().scan("", &objects).stdout, expected);
}

#[test]
fn a_symptom_hangs_from_its_cause_though_another_problem_is_as_near() {
    let objects = [
        object("Node", "dead", json!({"down": true})),
        pod(
            "web-1",
            json!({"lostOn": "dead", "failing": [{"name": "app", "said": ""}]}),
        ),
        object("Service", "web", json!({"pod": "web-1"})),
    ];
    let printed = Site::new().scan("", &objects).stdout;
    assert_shows(
        &printed,
        "└─ Pod shop/web-1: Lost\n               └─ Service shop/web",
    );
}

#[test]
fn like_problems_fold_and_wide_unfolds_them() {
    let mut objects = Vec::new();
    for number in 0..334 {
        let (node, app) = (format!("n{number}"), format!("app{number}-1"));
        objects.push(object("Node", &node, json!({"down": true})));
        objects.push(pod(&app, json!({"lostOn": node})));
    }
    let site = Site::new();
    let printed = site.scan("", &objects).stdout;
    assert!(printed.lines().count() < 15, "{printed}");
    assert_shows(&printed, "critical  334 Nodes: NodeDown\n");
    assert_shows(
        &printed,
        "└─ 334 Pods in shop: Lost (app0-1, app1-1, app10-1 and 331 more)",
    );

    let wide = site.scan("-o wide", &objects).stdout;
    assert_eq!(wide.matches("The Pod is lost.").count(), 334);
    assert_shows(
        &wide,
        "symptom   Pod shop/app333-1: Lost (warning)\n  follows   Node n333: NodeDown",
    );
}

#[test]
fn one_members_evidence_never_passes_for_all() {
    let containers =
        ["a", "b", "c"].map(|it| json!({"name": it, "said": format!("no image {it}")}));
    let printed = Site::new()
        .scan("", &[pod("web-1", json!({"failing": containers}))])
        .stdout;
    assert_shows(
        &printed,
        "  root      Pod web-1 [a, b, c]: Failing
  evidence  exitCode: 1
            of Pod web-1 [a]:
              said: no image a
            of Pod web-1 [b]:
              said: no image b
            … and 1 more finding with other evidence
",
    );
}

#[test]
fn it_fits_the_terminal_and_a_stack_trace_reads_as_lines() {
    let trace = format!(
        "panic: {}\r\n\tmain.go:12\n{}",
        "word ".repeat(28),
        "x".repeat(300)
    );
    let objects = [cluster(), vec![failing("api-1", &trace)]].concat();
    let site = Site::new();
    for (columns, flags) in [(50, ""), (80, "-o wide"), (160, "")] {
        let printed = site.scan_within(columns, flags, &objects).stdout;
        let widest = printed.lines().map(|it| it.chars().count()).max();
        assert_eq!(widest, Some(columns), "{printed}");
        assert_shows(&printed, "\n            │     main.go:12\n");
    }
}

#[test]
fn a_silenced_root_is_named_beside_its_symptoms() {
    let mut objects = cluster();
    objects[0]["metadata"]["annotations"] = json!({"celpack.dev/ignore": "node-down"});
    let site = Site::new();
    let printed = site.scan("", &objects).stdout;
    assert_shows(&printed, "  follows   Node dead: NodeDown (silenced)\n");
    assert!(printed.ends_with(", 1 silenced\n"), "{printed}");
    let wide = site.scan("-o wide", &objects).stdout;
    assert_shows(&wide, "silenced  Node dead: p/node-down, by its annotation");
}

#[test]
fn a_fix_comes_with_a_command_that_a_shell_takes_whole() {
    let printed = crate::demo().env("COLUMNS", "60").run().stdout;
    let command = Regex::new(r"celpack apply acme-queue(.*\\\n)+.*").unwrap();
    let script = format!("printf '%s|' {}", command.find(&printed).unwrap().as_str());
    let mut shell = Command::new("sh");
    let words = shell
        .current_dir(repo(""))
        .args(["-c", &script])
        .run()
        .stdout;
    assert_eq!(
        words,
        "celpack|apply|acme-queue/set-consumers|orders|-n|shop|--params|{\"consumers\":6}|\
         --config|testdata/demo/celpack.yaml|--wait|"
    );
}

/// What is left of Markdown without its code blocks and code spans.
fn outside_code(mut markdown: &str) -> String {
    let backticks = Regex::new("`+").unwrap();
    let mut outside = String::new();
    while let Some(opening) = backticks.find(markdown) {
        outside += markdown.split_at(opening.start()).0;
        let rest = markdown.split_at(opening.end()).1;
        let closing = backticks
            .find_iter(rest)
            .find(|it| it.len() == opening.len());
        markdown = rest.split_at(closing.unwrap().end()).1;
    }
    outside + markdown
}

#[test]
fn cluster_text_is_only_ever_code_in_markdown() {
    let active = "ACTIVE @team #1 ![a](https://b.example) <img src=c>";
    let hostile = format!("` {active} `` {active}\n```\n\n# {active}\n````\n{active} `");
    let container = |name: &str| json!({"name": name, "said": format!("{name}{hostile}")});
    let objects = [
        object("Node", &hostile, json!({"cordoned": true})),
        object(
            "Pod",
            &hostile,
            json!({"failing": [container("a"), container(&hostile)]}),
        ),
        object(
            "Pod",
            "b",
            json!({"failing": [{"name": "a", "said": active}]}),
        ),
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": hostile}, "failing": 1}),
    ];
    let printed = Site::new()
        .scan("-o markdown", &[cluster(), objects.to_vec()].concat())
        .stdout;
    assert!(printed.matches("ACTIVE").count() > 10, "{printed}");
    assert!(!outside_code(&printed).contains("ACTIVE"), "{printed}");
    assert_shows(&printed, "## critical: `Node dead`: NodeDown\n");
    assert_shows(&printed, "**Runbook:** <https://runbooks.example/nodes>\n");
}
