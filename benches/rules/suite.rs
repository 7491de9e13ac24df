//! The objects, the rules and cel-go's results for them, from `testdata/bench`.

use serde::Deserialize;
use serde_json::Value;

pub(crate) struct Suite {
    pub(crate) rules: Vec<Rule>,
    /// Each object's line of JSON, and the same parsed.
    pub(crate) objects: Vec<(String, Value)>,
}

#[derive(Deserialize)]
pub(crate) struct Rule {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) expr: String,
    /// The result for each object of that kind.
    #[serde(skip)]
    pub(crate) expected: Vec<Value>,
}

impl Suite {
    pub(crate) fn load() -> Self {
        let read = |name| {
            let path = format!("{}/testdata/bench/{name}", env!("CARGO_MANIFEST_DIR"));
            std::fs::read_to_string(path).unwrap()
        };
        let expected: Value = serde_json::from_str(&read("expected.json")).unwrap();
        let mut rules: Vec<Rule> = serde_json::from_str(&read("exprs.json")).unwrap();
        for rule in &mut rules {
            rule.expected = expected[&rule.name].as_array().unwrap().clone();
        }
        let parse = |line: &str| (line.to_owned(), serde_json::from_str(line).unwrap());
        let objects = read("objects.jsonl").lines().map(parse).collect();
        Self { rules, objects }
    }

    pub(crate) fn of_kind<'s>(
        &'s self,
        kind: &'s str,
    ) -> impl Iterator<Item = &'s (String, Value)> {
        self.objects
            .iter()
            .filter(move |(_, object)| object["kind"] == kind)
    }
}
