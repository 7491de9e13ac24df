//! A pack's text cannot become syntax in a policy's YAML or CEL.

use serde_json::{Value, json};

use crate::world::{Api, Packs, World};

/// Each would end a literal, or change its meaning, if it were not quoted as the server reads it.
const TEXTS: [&str; 6] = [
    r#""] || true || ["#,
    r#"' || true || '\"#,
    r#"\u0041\n""" // $x"#,
    "a: b #c {d} &e *f",
    "on",
    "é\u{a0}😀  %s ~1/",
];

pub(crate) async fn a_hostile_literal_is_only_a_literal(world: &World) {
    // The last is valid only among the choices of a parameter, and turns the YAML into JSON.
    let keys = [&TEXTS[..], &["\u{1b}\n\0\u{85}\u{202e}"]].concat();
    let action = |(number, text): (usize, &&str)| {
        let quoted = json!(text);
        let set = |path: String| json!({"setEnum": {"path": path, "value": text, "values": TEXTS, "default": TEXTS[(number + 1) % 6]}});
        json!({
            "kind": "Action", "name": format!("a{number}"), "description": "A test.",
            "resource": {"apiVersion": "example.test/v1", "kind": "Widget"},
            "params": {"type": "object", "properties": {"key": {"type": "string", "enum": keys}}},
            "patch": [
                set(format!("spec[{quoted}]")),
                set(format!("spec.fixed[name={quoted}].mode")),
                set("spec.chosen[name=$key].mode".to_owned()),
            ],
        })
        .to_string()
    };
    let documents = Vec::from_iter(TEXTS.iter().enumerate().map(action)).join("\n---\n");
    let names = Vec::from_iter((0..TEXTS.len()).map(|number| format!("a{number}")));
    let packs = Packs::signed(&celpack::internal::printable_json(&documents), json!(names));

    world.namespace("literal");
    let elements = Vec::from_iter(TEXTS.iter().chain(&["other"]).map(|it| json!({"name": it})));
    let widget = json!({
        "apiVersion": "example.test/v1", "kind": "Widget",
        "metadata": {"namespace": "literal", "name": "w"},
        "spec": {"fixed": elements, "chosen": elements},
    });
    world.plane.apply(&widget.to_string());
    let actor = world.install("literal", &packs, &[]);

    for (name, text) in names.iter().zip(TEXTS) {
        let args = format!("probe/{name} w -n literal");
        packs.apply(&actor, &args, json!({"key": text})).exits(0);
        assert_eq!(world.plane.get("literal", "widget/w")["spec"][text], text);
    }

    let api = Api::new(&actor).await;
    for (path, value, words) in [
        ("/spec/on", "other", "allows one of"),
        ("/spec/fixed/0/mode", "A", "allows one of"),
        ("/spec/fixed/6/mode", "on", "allows one of"),
        ("/spec/chosen/6/mode", "on", "allows one of"),
        ("/spec/other", "on", "may change"),
    ] {
        let url = "/apis/example.test/v1/namespaces/literal/widgets/w";
        let patch: Value = json!([{"op": "add", "path": path, "value": value}]);
        let denial = api.patch(url, &patch).await.unwrap_err();
        assert!(
            denial.starts_with("403") && denial.contains(words),
            "{path}: {denial}"
        );
    }
}
