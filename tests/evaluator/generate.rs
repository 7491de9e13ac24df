//! Random objects, and random expressions that mostly suit them.
//!
//! Each is made from a list of choices, where 0 is the plainest. proptest shrinks the choices, and
//! with them the expression or the object.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};
use serde_json::{Map, Value, json};

/// A grammar. `<x>` is a production, and `$` a new variable that `<record>` may then name.
/// A production's first few choices end the recursion.
type Grammar = [(&'static str, usize, &'static [&'static str])];

/// What the `cel` crate also has. It iterates maps in no fixed order, so only `all` does that
/// here; and it evaluates the argument of `or` and `orValue` even if unused, so that cannot fail.
#[rustfmt::skip]
const CORE: &Grammar = &[
    ("any", 0, &["<bool>", "<bool>", "<int>", "<double>", "<text>", "<record>", "<records>", "<ints>"]),
    ("bool", 3, &[
        "true", "false", "<record>.ready", "!<bool>", "(<bool> && <bool>)", "(<bool> || <bool> || <bool>)",
        "(<int> < <int>)", "(<int> >= <double>)", "(<text> <= <text>)", "(<double> > <double>)",
        "(<int> == <int>)", "(<text> != <text>)", "(<any> == <any>)", "(<record> == <record>)",
        "has(<record>.count)", "has(<record>.child)", "has(<record>.items)", "('count' in <record>)",
        "(<text> in <record>.named)", "(<int> in <ints>)", "('a' in <record>.words)",
        "(<record> in <records>)", "<records>.exists($, <bool>)", "<records>.all($, <bool>)",
        "<records>.exists_one($, <bool>)", "<record>.named.all(k, k != <text>)", "<maybe>.hasValue()",
        "<text>.startsWith(<text>)", "<text>.contains(<text>)", "<text>.matches('^a.*')",
    ]),
    ("int", 5, &[
        "0", "2", "-3", "<record>.count", "<record>['count']", "9223372036854775807", "(<int> + <int>)",
        "(<int> - <int>)", "(<int> * <int>)", "(<int> / <int>)", "(<int> % <int>)", "(0 + -(<int>))",
        "size(<records>)", "<record>.size()", "size(<record>.named)", "<ints>[<index>]",
        "(<bool> ? <int> : <int>)", "<record>.?count.orValue(7)", "int(uint(<int>) + 1u)",
    ]),
    ("index", 3, &["0", "0", "1"]),
    ("double", 3, &["0.5", "2.0", "<record>.ratio", "(<double> * <double>)", "(<double> - <double>)", "double(<int>)"]),
    ("text", 4, &[
        "'a'", "'é'", "<record>.name", "<record>.value", "(<text> + <text>)", "string(<int>)",
        "(<bool> ? <text> : <text>)", "<maybe>.optMap($, <text>).orValue('')",
    ]),
    ("record", 2, &[
        "@", "@", "@", "<record>.child", "<records>[<index>]", "<record>.named.a", "<record>.named[<text>]",
        "(<bool> ? <record> : <record>)", "<maybe>.orValue(@)", "<maybe>.value()", "dyn(<record>)",
        "{'x': <record>, 'y': <record>}.x",
    ]),
    ("maybe", 1, &[
        "<record>.?child", "<records>[?<index>]", "<record>.named[?<text>]", "<maybe>.or(@.?child)",
        "optional.of(<record>)", "optional.ofNonZeroValue(<record>)", "<maybe>.?child",
        "<maybe>.optFlatMap($, <maybe>)",
    ]),
    ("records", 1, &[
        "<record>.items", "<record>.items", "[<record>, <record>]", "[?<maybe>]", "(<records> + <records>)",
        "<records>.filter($, <bool>)", "<records>.map($, <record>)", "<records>.map($, <bool>, <record>)",
        "<record>.?items.orValue([])", "[<records>][0]",
    ]),
    ("ints", 1, &["[1, 2, -3]", "[<int>, <int>]", "<records>.map($, <int>)", "(<ints> + <ints>)"]),
];

/// The rest of the language that can pass parts of an object along, and some ill-typed uses.
#[rustfmt::skip]
const BEYOND: &Grammar = &[
    ("bool", 0, &[
        "<record>.named.all(k, $, <bool>)", "<records>.exists(i, $, i > 0 && <bool>)", "<record>.fresh()",
        "(type(<any>) == map)", "(<any> != null)", "(<text> in <any>)", "('a' in <any>)",
        "<record>.exists(k, k == <text>)", "sets.contains(<records>, <records>)",
        "<record>.matchesLabels({'app': <text>})", "<maybe>.matchesSelector({'matchLabels': <record>.metadata.labels})",
    ]),
    ("int", 0, &["size(<any>)", "<records>.indexOf(<record>)", "cel.bind($, @, <int>)"]),
    ("text", 0, &["'%s'.format([<any>])", "<record>.condition('Ready').?status.orValue('')"]),
    ("record", 0, &["<record>.named.transformMap(k, $, <record>).a", "<maybe>.orValue(<record>)", "<any>"]),
    ("maybe", 0, &[
        "<records>.first()", "<records>.last()", "<record>.condition(<text>)", "<record>.condition('Ready')",
        "<record>.podSpec()", "<maybe>.or(<maybe>)", "<maybe>.child",
    ]),
    ("records", 0, &[
        "<records>.sortBy($, <int>)", "<record>.named.transformList(k, $, <record>)", "<records>.reverse()",
        "<records>.slice(0, 1)", "[<maybe>, <maybe>].unwrapOpt()", "[<records>].flatten()", "<records>.distinct()",
        "[<records>.filter(r, true)].flatten()", "[[<records>.map(r, r)]].flatten(2)", "[<records>.map(r, [r])].flatten(9)",
        "<records>.transformMapEntry(i, $, {i: <record>}).transformList(i, $, <record>)",
    ]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Core,
    Full,
}

pub(crate) fn expressions(language: Language) -> impl Strategy<Value = String> {
    (2..=5_usize, vec(any::<u8>(), 0..200)).prop_map(move |(depth, choices)| {
        Generator::new(language, choices.into_iter()).expand("any", depth, 0)
    })
}

pub(crate) fn objects(language: Language) -> impl Strategy<Value = Value> {
    // An object takes a thousand choices, which would be slow to draw and to shrink.
    vec(any::<u8>(), 101)
        .prop_map(move |choices| Generator::new(language, choices.into_iter().cycle()).object())
}

/// Tries the same `cases` on every run, and panics with the smallest that fails.
#[track_caller]
pub(crate) fn check<S: Strategy>(
    cases: u32,
    strategy: S,
    test: impl Fn(S::Value) -> TestCaseResult,
) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    if let Err(failure) = TestRunner::new(config).run(&strategy, test) {
        panic!("{failure}");
    }
}

struct Generator {
    choices: Box<dyn Iterator<Item = u8>>,
    is_core_only: bool,
}

impl Generator {
    fn new(language: Language, choices: impl Iterator<Item = u8> + 'static) -> Self {
        Self {
            choices: Box::new(choices),
            is_core_only: language == Language::Core,
        }
    }

    fn below(&mut self, count: usize) -> usize {
        usize::from(self.choices.next().unwrap_or(0)) * count / 256
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())].clone()
    }

    fn expand(&mut self, production: &str, depth: usize, variables: usize) -> String {
        let named = |grammar: &'static Grammar| grammar.iter().find(|rule| rule.0 == production);
        let &(_, leaves, mut choices) = named(CORE).unwrap();
        if depth == 0 && leaves > 0 {
            choices = &choices[..leaves];
        } else if let Some(beyond) =
            named(BEYOND).filter(|_| !self.is_core_only && self.below(4) == 3)
        {
            choices = beyond.2;
        }

        let (mut text, mut rest, mut variables) = (String::new(), self.pick(choices), variables);
        let outer = variables;
        while let Some(at) = rest.find(['<', '$', '@']) {
            let (before, from) = rest.split_at(at);
            let (mark, after) = from.split_at(1);
            text += before;
            rest = after;
            match mark {
                "$" => {
                    variables = outer + 1;
                    text += &format!("v{variables}");
                }
                "@" if outer == 0 || self.below(4) == 0 => text += "object",
                "@" => text += &format!("v{}", 1 + self.below(outer)),
                _ if after.starts_with([' ', '=']) => text += "<",
                _ => {
                    let (inner, after) = after.split_once('>').unwrap();
                    text += &self.expand(inner, depth.saturating_sub(1), variables);
                    rest = after;
                }
            }
            // A macro's variable ends with its bracket.
            if rest.starts_with(')') {
                variables = outer;
            }
        }
        text + rest
    }

    fn object(&mut self) -> Value {
        let mut object = self.record(3);
        let kinds = [
            ("v1", "Pod"),
            ("apps/v1", "Deployment"),
            ("example.com/v1", "Thing"),
        ];
        let (api_version, kind) = self.pick(&kinds);
        object["apiVersion"] = api_version.into();
        object["kind"] = kind.into();
        object["spec"] = self.record(1);
        object["spec"]["template"] = json!({"spec": self.record(1)});
        object
    }

    fn record(&mut self, depth: usize) -> Value {
        let names = if self.is_core_only {
            &["a", "b", "é"]
        } else {
            &["a", "b", "DB_PASSWORD"]
        };
        let mut fields = vec![
            ("ready", self.pick(&[false, true]).into()),
            ("count", self.pick(&[0, 1, 2, 3, -1]).into()),
            ("ratio", (self.below(12) as f64 / 2.0 - 2.0).into()),
            ("name", self.pick(names).into()),
            ("value", self.pick(&["a", "ab", ""]).into()),
            ("words", json!([self.pick(&["a", "b"])])),
        ];
        if let Some(below) = depth.checked_sub(1) {
            let items = (0..self.below(3)).map(|_| self.record(below)).collect();
            fields.push(("items", items));
            fields.push(("child", self.record(below)));
            fields.push((
                "named",
                json!({"a": self.record(below), "é": self.record(0)}),
            ));
        }
        if !self.is_core_only {
            let mut condition = json!({"type": "Ready", "status": self.pick(&[false, true]), "count": 1, "name": "a"});
            condition["observedGeneration"] = self.pick(&[1, 2, 3]).into();
            let status =
                json!({"observedGeneration": self.pick(&[1, 2, 3]), "conditions": [condition]});
            fields.extend([
                ("status", status),
                (
                    "metadata",
                    json!({"generation": 2, "labels": {"app": self.pick(&["a", "b"])}}),
                ),
            ]);
        }

        let mut record = Map::new();
        for (key, value) in fields {
            match self.below(24) {
                0 | 1 => None,
                2 if !self.is_core_only => {
                    let odd = [
                        json!(null),
                        json!("a"),
                        json!(["a", {"count": 1}]),
                        json!({"a": 1}),
                    ];
                    record.insert(key.into(), self.pick(&odd))
                }
                _ => record.insert(key.into(), value),
            };
        }
        record.into()
    }
}
