//! `Function` documents.

use super::compiling::refusal;
use super::*;

fn function(name: &str, params: &str, returns: &str) -> String {
    format!("---\nkind: Function\nname: {name}\nparams: [{params}]\nreturns: >-\n  {returns}\n")
}

fn pod() -> Value {
    let spec = json!({"nodeName": "n1", "hostname": "h", "token": "hunter2-hunter2"});
    object("Pod", "a/web", json!({"spec": spec}))
}

/// What `source` gives on [`pod`], as evidence or as an error's message.
#[track_caller]
fn result(functions: &str, source: &str) -> Result<Value, String> {
    let more = format!("let: {{x: '7'}}\nwhen: 'true'\nevidence:\n  it: >-\n    {source}");
    let catalog = catalog(&format!("{functions}{}", detection("d", "Pod", &more)));
    let report = to_json(&examine(&catalog, &[pod()]));
    match report["errors"][0]["message"].as_str() {
        Some(message) => Err(message.to_owned()),
        None => Ok(report["findings"][0]["evidence"]["it"].clone()),
    }
}

#[test]
fn a_call_gives_what_its_body_would() {
    let functions = [
        function("quadruple", "n", "twice(twice(n))"),
        function("twice", "n", "n + n"),
        function("minus", "a, b", "a - b"),
        function("above", "list, n", "list.filter(x, x > n)"),
        function("either", "test, a, b", "test ? a : b"),
        function("scaled", "", "settings.factor * double(size(name()))"),
        function("name", "", "object.metadata.name"),
        function("year", "", "now.getFullYear()"),
    ]
    .concat();
    for (source, expected) in [
        ("quadruple(x)", json!(28)),
        ("twice('ab')", json!("abab")),
        ("[scaled(), year()]", json!([6.0, 2026])),
        // No name of the caller's means anything in the body, nor the reverse.
        ("above([5, 9], x)", json!([9])),
        ("cel.bind(a, 1, cel.bind(b, 5, minus(b, a)))", json!(4)),
        ("[1].map(object, name())", json!(["web"])),
        ("either(x > 0, 1, object.spec.nope)", json!(1)),
        (
            "object.spec.?nope.hasValue() && twice(object.spec.?nope.value()) > 0",
            json!(false),
        ),
    ] {
        assert_eq!(result(&functions, source), Ok(expected), "{source}");
    }
}

#[test]
fn an_argument_is_evaluated_once_and_only_if_it_is_read() {
    // A copy of the argument for each use would not fit an expression.
    let nested = format!("{}x{}", "twice(".repeat(20), ")".repeat(20));
    let twice = function("twice", "n", "n + n");
    assert_eq!(result(&twice, &nested), Ok(json!(7 << 20)));
    let often = function("often", "n", "lists.range(1000).all(i, n > 0)");
    let costly = "often(size(lists.range(20000).filter(i, i > x)))";
    assert_eq!(result(&often, costly), Ok(json!(true)));

    let rules = function("either", "test, a, b", "test ? a : b")
        + &query("lines", "logs: {}")
        + &detection(
            "d",
            "Pod",
            "with: {lines: lines}\nwhen: either(true, true, size(lines) > 0)",
        );
    let reader = Canned::default();
    let report = examine_with(&catalog(&rules), &[pod()], &reader);
    assert_eq!(found(&report), ["p/d web"]);
    assert_eq!(reader.asked(), [""; 0]);
}

#[test]
fn the_projection_follows_arguments_into_the_body() {
    let rules = function("node", "pod", "pod.spec.nodeName")
        + &detection("d", "Pod", "when: node(object) == 'n1'");
    let kept = project(&catalog(&rules), &[pod()])[0].to_json();
    assert_eq!(kept["spec"], json!({"nodeName": "n1"}));
}

#[test]
fn a_failure_in_the_body_names_the_function_and_its_line() {
    let functions = function("outer", "o", "inner(o.spec)") + &function("inner", "s", "s.nope");
    let message = result(&functions, "outer(object)").unwrap_err();
    assert!(
        message.contains("no such key: nope, in `s.nope`, within `inner` at p/rules.yaml:1"),
        "{message}"
    );
    let message = result(&functions, "inner(object.nope)").unwrap_err();
    assert!(message.ends_with("in `object.nope`"), "{message}");
}

#[test]
fn mistakes_are_refused_with_their_places() {
    let calling = |call: &str| {
        function("mentions", "text, pattern", "text.matches(pattern)")
            + &detection("d", "Pod", &format!("when: >-\n  {call}"))
    };
    for (rules, underlined, words) in [
        (function("f", "n", "1 + f(n)"), "f", "f -> f"),
        (
            function("f", "", "g()") + &function("g", "", "[h()]") + &function("h", "", "g()"),
            "g",
            "g -> h -> g",
        ),
        (function("f", "", "item.name"), "item", "unknown variable"),
        (function("f", "a", "a +* 1"), "*", "expected an expression"),
        (function("size", "a", "1"), "size", "already has"),
        (function("is-ok", "a", "1"), "is-ok", "cannot be the name"),
        (function("f", "if", "1"), "if", "cannot be the name"),
        (function("f", "a, now", "1"), "now", "is taken"),
        (function("f", "a, a", "1"), "a", "is taken"),
        (function("f", "a,b,c,d,e,g,h,i,j", "1"), "j", "at most 8"),
        (function("f", "", "1").repeat(2), "f", "another function"),
        (calling("mentions('a')"), "mentions", "(text, pattern)"),
        (calling("mention('a', 'b')"), "mention", "mean `mentions`"),
        (calling("'a'.mentions('b')"), "mentions", "not a method"),
        (
            calling("mentions(object.kind, '(')"),
            "mentions(object.kind, '(')",
            "invalid regex",
        ),
    ] {
        let (message, found, hint) = refusal(&rules);
        assert_eq!(found, underlined, "{rules}{message}");
        assert!(format!("{message} {hint}").contains(words), "{message}");
    }
}

#[test]
fn functions_that_explode_are_refused() {
    let chain = |count: usize, body: &str| {
        let link = |n: usize| {
            let body = body.replace("NEXT", &format!("f{}", n + 1));
            function(&format!("f{n}"), "x", &body)
        };
        String::from_iter((0..count).map(link)) + &function(&format!("f{count}"), "x", "x")
    };
    for (rules, words) in [
        (chain(64, "NEXT(x) + NEXT(x)"), "the limit is 100000"),
        (chain(64, "NEXT(NEXT(x))"), "nests more than 100 deep"),
        (chain(999, "NEXT(x)"), "too deeply"),
        (chain(1000, "1"), "at most 1000 functions"),
    ] {
        let (message, underlined, _) = refusal(&rules);
        assert!(message.contains(words), "{message}");
        assert!(underlined.starts_with('f'), "{underlined}");
    }
}

#[test]
fn the_deepest_calls_fit_the_stack() {
    let nested = format!("{}x{}", "same(".repeat(32), ")".repeat(32));
    assert_eq!(result(&function("same", "v", "v"), &nested), Ok(json!(7)));
}

#[test]
fn each_pack_calls_its_own_functions() {
    let joined = |field: &str| {
        function("host", "pod", &format!("pod.spec.{field}"))
            + &query(
                "peers",
                "list: {apiVersion: v1, kind: Pod, where: host(candidate) == host(object)}",
            )
    };
    let first = joined("nodeName")
        + &detection(
            "d",
            "Pod",
            "with: {near: peers}\nlet: {theirs: host(object)}\nwhen: size(near) == 1",
        );
    let second = joined("hostname")
        + &diagnosis(
            "c",
            "first/d",
            "with: {same: peers}\nwhen: size(same) == 1\nevidence: {hosts: '[theirs, host(object)]'}",
        );
    let options = PackOptions::default();
    let catalog = link([
        compile("first", &first, &options),
        compile("second", &second, &options),
    ]);
    let report = to_json(&examine(&catalog, &[pod()]));
    let evidence = &report["findings"][0]["diagnoses"][0]["evidence"];
    assert_eq!(evidence["hosts"], json!(["n1", "h"]));
}

#[test]
fn an_explanation_enters_the_body_and_keeps_its_secrets() {
    let rules = function("isOn", "pod, node", "pod.spec.nodeName == node")
        + &function("login", "pod, unused", "pod.spec.token")
        + &detection(
            "d",
            "Pod",
            "when: isOn(object, 'n' + '2') || login(object, object.nope) == ''",
        );
    let catalog = catalog(&rules).explaining("d").unwrap();
    let report = to_json(&examine(&catalog, &[pod()]));
    let call = &report["explanations"][0]["condition"]["parts"][0];
    assert_eq!(call["parts"][0]["value"], "n2");
    let body = &call["parts"][1];
    assert_eq!(body["expression"], "pod.spec.nodeName == node");
    assert_eq!(body["parts"][0]["value"], "n1");
    assert!(!report.to_string().contains("hunter2"), "{report}");
}
