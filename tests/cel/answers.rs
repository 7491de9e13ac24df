//! Compares with what kube-apiserver answered, and checks that it still does.

use serde_json::{Value, json};

use crate::support::repo;
use crate::{evaluate, server};

const KUBERNETES: &str = "testdata/cel/kubernetes.jsonl";
const EDGES: &str = "testdata/cel/edges.jsonl";
const CONFORMANCE: &str = "../shared/data/cel/conformance.jsonl";

/// Where we knowingly part from an answer of the server. `docs/cel.md` gives the reasons.
const DIFFERENCES: &[&str] = &[
    "has(object.spec.nul)",
    "object.spec.?nul.orValue(5)",
    "sign(quantity('1e30').add(quantity('1n')))",
    "dyn(quantity('1')) == 1",
    "'%.256f'.format([0.5]).size()",
    "[1.5].filter(x, false).sum()",
    "string([duration('1s')].filter(x, false).sum())",
];

/// How the server's compiler refuses what is only ill-typed, or unknown to it. We may accept that.
const STATIC_ERRORS: [&str; 4] = [
    "found no matching overload",
    "expected type",
    "undeclared reference",
    "too many arguments",
];

#[test]
fn we_answer_as_the_server_did() {
    let mut differing = Vec::new();
    let rows = [read(KUBERNETES), read(EDGES)].concat();
    for row in &rows {
        let message = row["message"].as_str().unwrap_or_default();
        if row["phase"] == "compile" && STATIC_ERRORS.iter().any(|error| message.contains(error)) {
            continue;
        }
        let ours = ours(expression(row));
        if ours.as_ref().ok() != row.get("result") {
            println!("{row}\n  but here: {ours:?}");
            differing.push(expression(row));
        }
    }
    assert_eq!(differing, DIFFERENCES);
}

/// To add a case, append `{"expr": "..", "group": ".."}` and run this with `CELPACK_RECORD=1`.
#[tokio::test]
#[ignore = "needs etcd, kube-apiserver, kubectl and ../shared"]
async fn the_server_still_answers_so() {
    let server = server::Server::start().await;
    let mut edges = read(EDGES);
    if std::env::var_os("CELPACK_RECORD").is_some() {
        let answers = server.ask(edges.iter().map(expression)).await;
        for (row, mut answer) in edges.iter_mut().zip(answers) {
            (answer["expr"], answer["group"]) = (row["expr"].take(), row["group"].take());
            *row = answer;
        }
        let lines: String = edges.iter().map(|row| format!("{row}\n")).collect();
        return std::fs::write(repo(EDGES), lines).unwrap();
    }

    let rows = [read(KUBERNETES), edges].concat();
    let answers = server.ask(rows.iter().map(expression)).await;
    for (row, answer) in rows.iter().zip(answers) {
        let outcome = |row: &Value| (row["result"].clone(), row["phase"].clone());
        assert_eq!(outcome(&answer), outcome(row), "{row}\n{answer}");
    }

    // Where the docs say that we part from the specification, it is to do as the server does.
    let departures = documented_departures();
    let answers = server.ask(departures.iter().map(String::as_str)).await;
    assert!(!answers.is_empty());
    for (source, answer) in departures.iter().zip(answers) {
        assert_eq!(
            ours(source).ok().as_ref(),
            answer.get("result"),
            "{source}\n{answer}"
        );
    }
}

/// The conformance cases that `docs/cel.md` names, with their variables written in.
fn documented_departures() -> Vec<String> {
    let docs = std::fs::read_to_string(repo("docs/cel.md")).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut cases = read(CONFORMANCE);
    cases.retain(|case| {
        docs.contains(&format!(
            "`{}/{}`",
            text(&case["section"]),
            text(&case["name"])
        ))
    });
    let bound = |case: &Value| {
        let bindings = case["bindings"].as_object().unwrap().iter();
        bindings.fold(text(&case["expr"]), |body, (name, value)| {
            let literal = match value.get("duration") {
                Some(span) => format!("duration('{}s{}ns')", text(&span["seconds"]), span["nanos"]),
                None => value["string"].to_string(),
            };
            format!("[{literal}].map({name}, {body})[0]")
        })
    };
    cases.iter().map(bound).collect()
}

fn ours(source: &str) -> Result<Value, String> {
    let metadata = json!({"creationTimestamp": "2026-01-01T00:00:00Z"});
    let object = json!({"apiVersion": "example.com/v1", "kind": "Question", "metadata": metadata, "spec": server::spec()});
    evaluate(source, &object)
}

fn expression(row: &Value) -> &str {
    row["expr"].as_str().unwrap()
}

fn read(path: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(repo(path)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
