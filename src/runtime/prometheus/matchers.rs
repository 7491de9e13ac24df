//! Adds the admin's matchers to every selector of a query.
//!
//! What is sent is printed from the parsed query, so the server sees no selector that the parser
//! did not.

use std::sync::LazyLock;

use promql_parser::label::{Matcher, Matchers};
use promql_parser::parser::token::T_NEQ_REGEX;
use promql_parser::parser::{self, Expr, LabelModifier, VectorMatchCardinality};
use promql_parser::util::unquote_string;
use regex::{Regex, RegexBuilder};

use crate::Error;
use crate::base::retry::quote;
use crate::engine::query::promql::tokens;

/// A scraped `namespace` is renamed to the second where the target has one of its own.
const NAMESPACE_LABELS: [&str; 2] = ["namespace", "exported_namespace"];

/// This bounds the depth of the tree, which the parser prints and drops by recursion.
const MAX_OPERATORS: usize = 512;
/// The parser compiles each regex, and keeps it.
const MAX_PATTERNS: usize = 64;
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// Reads one or more matchers, such as `cluster="prod"`.
pub(crate) fn parse_matchers(text: &str) -> Option<Vec<Matcher>> {
    // The line break keeps a comment from hiding the brace.
    match parse(&format!("metric{{{text}\n}}")).ok()? {
        Expr::VectorSelector(it) if !it.matchers.matchers.is_empty() => Some(it.matchers.matchers),
        _ => None,
    }
}

/// The matchers that leave out these namespaces.
pub(super) fn excluding<'n>(
    namespaces: impl Iterator<Item = &'n str>,
) -> Result<Vec<Matcher>, Error> {
    let names = Vec::from_iter(namespaces.map(regex::escape));
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let matcher = |label: &str| Matcher::new_matcher(T_NEQ_REGEX, label.into(), names.join("|"));
    let matchers = NAMESPACE_LABELS.map(matcher).into_iter();
    matchers.collect::<Result<_, _>>().map_err(Error::invalid)
}

/// `query`, with `matchers` in each of its selectors.
pub(crate) fn confine(query: &str, matchers: &[Matcher]) -> Result<String, Error> {
    let confined = parse(query).and_then(|mut expr| {
        add(&mut expr, matchers)?;
        Ok(expr.to_string())
    });
    confined.map_err(|why| {
        Error::invalid(format!("cannot add matchers to a query: {}", quote(&why))).with_hint(
            "with excluded namespaces or `prometheus.matchers`, a query must be plain PromQL",
        )
    })
}

/// The library's own walk leaves out an aggregation's parameter, as in `topk(scalar(up), x)`.
fn add(expr: &mut Expr, matchers: &[Matcher]) -> Result<(), String> {
    match expr {
        Expr::VectorSelector(it) => extend(&mut it.matchers, matchers),
        Expr::MatrixSelector(it) => extend(&mut it.vs.matchers, matchers),
        Expr::Aggregate(it) => {
            for operand in it.param.iter_mut().chain([&mut it.expr]) {
                add(operand, matchers)?;
            }
        }
        Expr::Binary(it) => {
            // The library does not print an empty `ignoring()`, which `group_left` cannot do without.
            if let Some(modifier) = &mut it.modifier
                && let Some(LabelModifier::Exclude(ignored)) = &mut modifier.matching
                && let VectorMatchCardinality::ManyToOne(_) | VectorMatchCardinality::OneToMany(_) =
                    modifier.card
                && ignored.is_empty()
            {
                ignored.labels.push("__name__".to_owned());
            }
            add(&mut it.lhs, matchers)?;
            add(&mut it.rhs, matchers)?;
        }
        Expr::Call(it) if it.func.name == "info" => {
            return Err("`info` reads series that no selector names".to_owned());
        }
        Expr::Call(it) => {
            for argument in &mut it.args.args {
                add(argument, matchers)?;
            }
        }
        Expr::Paren(it) => add(&mut it.expr, matchers)?,
        Expr::Subquery(it) => add(&mut it.expr, matchers)?,
        Expr::Unary(it) => add(&mut it.expr, matchers)?,
        Expr::NumberLiteral(_) | Expr::StringLiteral(_) => {}
        Expr::Extension(_) => return Err("it uses an extension".to_owned()),
    }
    Ok(())
}

/// VictoriaMetrics's `{a="1" or b="2"}` is several selectors in one.
fn extend(selector: &mut Matchers, matchers: &[Matcher]) {
    if selector.or_matchers.is_empty() {
        selector.matchers.extend_from_slice(matchers);
    }
    for alternative in &mut selector.or_matchers {
        alternative.extend_from_slice(matchers);
    }
}

/// The library is not made for hostile text, so this first refuses what would exhaust or panic it.
fn parse(query: &str) -> Result<Expr, String> {
    static OPERATOR: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?i)[-+*/%^<>=(\[]|and|or\b|unless|atan2").ok());
    static ENDLESS_TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let place = r"(\[([^\]]*:)?|\boffset|@)[\s(+-]*";
        Regex::new(&format!(r"(?i){place}(inf|nan|0x|[0-9_]{{12}}|[0-9_.]+e)")).ok()
    });

    let (mut syntax, mut patterns) = (String::new(), Vec::new());
    for token in tokens(query) {
        if token.starts_with(['"', '\'', '`']) {
            if escapes_beyond_ascii(token) {
                return Err("a string has an unknown escape".to_owned());
            }
            if syntax.trim_end().ends_with('~') {
                patterns.push(unquote_string(token)?);
            }
            syntax.push('"');
        } else if !token.starts_with('#') {
            syntax.push_str(token);
        }
    }
    let count = |regex: &Option<Regex>| regex.iter().flat_map(|it| it.find_iter(&syntax)).count();
    if count(&OPERATOR) > MAX_OPERATORS || patterns.len() > MAX_PATTERNS {
        return Err(format!(
            "it has more than {MAX_OPERATORS} operators and brackets, or {MAX_PATTERNS} regexes"
        ));
    }
    if count(&ENDLESS_TIME) > 0 {
        return Err("a time or a duration is not a plain number of up to 11 digits".to_owned());
    }
    for pattern in patterns {
        let regex = RegexBuilder::new(&pattern)
            .size_limit(MAX_PATTERN_BYTES)
            .build();
        regex.map_err(|_| "a regex is malformed, or too large".to_owned())?;
    }
    parser::parse(query)
}

/// No such escape exists, and the library would cut the character in two.
fn escapes_beyond_ascii(string: &str) -> bool {
    let mut bytes = string.bytes();
    let mut escaped = std::iter::from_fn(|| {
        bytes.find(|byte| *byte == b'\\')?;
        bytes.next()
    });
    !string.starts_with('`') && escaped.any(|byte| !byte.is_ascii())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn confined(query: &str) -> Result<String, Error> {
        confine(query, &parse_matchers(r#"c="1""#).unwrap())
    }

    #[test]
    fn every_selector_gets_the_matchers() {
        for (query, expected) in [
            ("up # {", r#"up{c="1"}"#),
            (r#"up{c="2"}"#, r#"up{c="1",c="2"}"#),
            (r#"{"a.b"}"#, r#"{__name__="a.b",c="1"}"#),
            (
                "topk(scalar(a), -b)",
                r#"topk(scalar(a{c="1"}), -b{c="1"})"#,
            ),
            ("rate(a[5m] offset 1h)", r#"rate(a{c="1"}[5m] offset 1h)"#),
            (
                "max_over_time((a / b)[1h:])",
                r#"max_over_time((a{c="1"} / b{c="1"})[1h:])"#,
            ),
            (r#"a{x="1" or y="2"}"#, r#"a{x="1", c="1" or y="2", c="1"}"#),
            (r#"sum by ("x) (b") (a)"#, r#"sum by ("x) (b") (a{c="1"})"#),
            (
                "a * ignoring() group_left b",
                r#"a{c="1"} * ignoring (__name__) group_left () b{c="1"}"#,
            ),
            (r"up{a='\\é'}", r#"up{a="\\é",c="1"}"#),
            ("vector(1)", "vector(1)"),
        ] {
            assert_eq!(confined(query).unwrap(), expected);
        }
    }

    #[test]
    fn what_cannot_be_confined_is_an_error() {
        let deep = |levels| format!("{}up", "-".repeat(levels));
        assert!(confined(&deep(MAX_OPERATORS)).is_ok());
        for query in [
            "WITH (f = up) f",
            "up{a='b}",
            r"up{a=~'\é'}",
            r"up{a='\é'}",
            "info(up)",
            "up[1e30]",
            "up[5m:Inf]",
            "up offset -99999999999999999999",
            r"up{a=~`\pL{999}`}",
            &format!("up{{{}}}", "a=~'b',".repeat(MAX_PATTERNS + 1)),
            &deep(MAX_OPERATORS + 1),
        ] {
            assert!(confined(query).is_err(), "{query}");
        }
    }

    #[test]
    fn a_matcher_is_nothing_more() {
        assert_eq!(parse_matchers(r#"a="1", b!~"2""#).unwrap().len(), 2);
        for text in ["", "a", "a=1", r#"a="1" or b="2""#, r#"a="1"} or up{b="2""#] {
            assert_eq!(parse_matchers(text), None, "{text}");
        }
    }

    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "up", "up", "up", "{a='b'}", " ", "(", ")", "[", "]", "[5m]", "[5m:]", ":", ",", " offset ",
        "offset", "@", "-", "+", "^", " or ", "sum(", "rate(", "topk(1,", " by(a)", "1", "5m", "1e30",
        ".5", "0x7f", "Inf", "NaN", "99999999999", "999999999y", "#\n", "é", "'",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_panics_or_keeps_a_bare_selector(pieces in vec(select(PIECES), 0..6)) {
            if let Ok(query) = confined(&format!("up{}", pieces.concat())) {
                let bare = Regex::new(r"\bup($|[ )\[,])").unwrap();
                let lacking = query.matches('{').count() != query.matches(r#"c="1"}"#).count();
                prop_assert!(!lacking && !bare.is_match(&query), "{query}");
            }
        }
    }
}
