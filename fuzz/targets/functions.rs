//! Input: the bodies of `f(a)` and `g(a, b)` and then an expression, on a line each. The expression
//! is the evidence of a rule on a Pod.
#![no_main]

use celpack::catalog::{Catalog, Pack, PackOptions};
use celpack::files::Files;
use celpack::object::Object;
use celpack::trust::Verified;
use celpack_fuzz::{assert_printable, now, parts};
use serde_json::{Value, json};

const POD: &[u8] = include_bytes!("../seeds/projection/pod");
const MANIFEST: &str =
    "{apiVersion: celpack.dev/v1, kind: Pack, name: p, version: 1.0.0, description: A pack}";

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [f, g, source] = parts(input.as_bytes(), b'\n').map(String::from_utf8_lossy);
    let mut functions = vec![function("f", &["a"], &f), function("g", &["a", "b"], &g)];
    let Some(direct) = catalog(&functions, &source) else {
        return;
    };
    let Some(expected) = evidence(&direct, &Object::from_slice(POD).unwrap()) else {
        return;
    };
    let assert_same = |catalog: &Catalog, what: &str| {
        let projected = catalog.projection().object_from_slice(POD).unwrap();
        if let Some(found) = evidence(catalog, &projected) {
            assert_eq!(found, expected, "{what} changed the result");
        }
    };
    assert_same(&direct, "the projection");

    functions.push(function("wrapped", &[], &source));
    functions.push(function("same", &["a"], "a"));
    for call in ["[1].map(object, wrapped())[0]", "same(wrapped())"] {
        if let Some(catalog) = catalog(&functions, call) {
            assert_same(&catalog, call);
        }
    }
});

fn function(name: &str, params: &[&str], returns: &str) -> Value {
    json!({"kind": "Function", "name": name, "params": params, "returns": returns})
}

fn catalog(functions: &[Value], evidence: &str) -> Option<Catalog> {
    let rule = json!({
        "kind": "Detection", "name": "d", "resource": {"apiVersion": "v1", "kind": "Pod"},
        "when": "true", "severity": "info", "reason": "Seen", "summary": "Seen.",
        "evidence": {"it": evidence},
    });
    let documents = functions.iter().chain([&rule]);
    let rules = String::from_iter(documents.map(|it| format!("---\n{it}\n")));
    let files = Files::new("p", [("pack.yaml", MANIFEST), ("rules.yaml", &rules)]).unwrap();
    let verified = Verified::dangerously_unsigned(files).unwrap();
    let pack = Pack::compile(&verified, &PackOptions::default()).inspect_err(|error| {
        assert_printable(error);
        assert!(error.location().is_some(), "{error}");
    });
    Some(Catalog::builder().pack(pack.ok()?).build().unwrap())
}

/// The evidence and the number of errors. `None` past a limit, which a call need not pass.
fn evidence(catalog: &Catalog, object: &Object) -> Option<(Value, usize)> {
    let report = catalog.detect(object, now());
    let json = serde_json::to_value(&report).unwrap();
    let is_cut_short = json["errors"].to_string().contains("the evaluation ");
    let evidence = json["findings"][0]["evidence"].clone();
    (!is_cut_short).then(|| (evidence, report.errors().len()))
}
