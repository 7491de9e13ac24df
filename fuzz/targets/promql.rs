//! Input: a template, the value of `$text` and that of `$number`, with `§` between them.
//!
//! The template and the query are lexed as Prometheus would, and must differ only in that each hole
//! has become one literal with the given value. Once a matcher has been added to the query, no
//! selector may lack it.
#![no_main]

use std::sync::LazyLock;

use celpack::fuzzing::{confine_promql, fill_promql};
use regex::Regex;
use regex_syntax::hir::Hir;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut parts = input.split('§');
    let [template, text, number] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let number = number.parse().unwrap_or(5.0);
    let query = match fill_promql(template, text, number) {
        Ok(query) => query,
        Err(span) => return assert!(span.is_none_or(|span| template.get(span).is_some())),
    };
    if let Some(confined) = confine_promql(&query, r#"fuzz="1""#) {
        assert_confined(&confined);
    }
    let (written, filled) = match (lex(template), lex(&query)) {
        (Some(written), Some(filled)) => (written, filled),
        (None, None) => return,
        _ => panic!("only one of {template:?} and {query:?} can be lexed"),
    };

    let mut filled = filled.into_iter();
    let mut next = || filled.next().expect("a value swallowed a token");
    for (at, &token) in written.iter().enumerate() {
        let before = &written[..at];
        let hole = token.trim_matches(QUOTES);
        match (hole, before) {
            ("$text" | "$number", _) if token.len() > hole.len() + 2 => assert_eq!(next(), token),
            ("$text" | "$number", [.., "=" | "~"]) if in_selector(before) => {
                let label = before.iter().rfind(|it| !["=", "~", "!"].contains(it));
                let label = unquote(label.unwrap());
                assert_ne!(label.as_deref(), Some("__name__"), "{query}");

                let value = match hole {
                    "$text" => text.to_owned(),
                    _ => number.to_string(),
                };
                let literal = next();
                assert!(literal.starts_with('"'), "{query}");
                let literal = unquote(literal).unwrap();
                match before {
                    [.., "="] => assert_eq!(literal, value),
                    _ => assert_eq!(
                        regex_syntax::parse(&literal),
                        Ok(Hir::literal(value.as_bytes()))
                    ),
                }
            }
            _ if token == "$text" => {
                static DURATION: LazyLock<Regex> =
                    LazyLock::new(|| Regex::new("^([0-9]+(h|m|s|ms))+$").unwrap());
                assert!(!in_selector(before) && DURATION.is_match(next()), "{query}");
            }
            _ if token.starts_with('$') => {
                assert!(token == "$number" && !in_selector(before), "{query}");
                let literal = match number.is_sign_negative() {
                    true => [next(), next(), next(), next()].concat(),
                    false => format!("({})", next()),
                };
                assert_eq!(literal, format!("({number})"), "{query}");
            }
            _ => assert_eq!(next(), token, "{query}"),
        }
    }
    assert_eq!(filled.next(), None, "a value added a token to {query}");
});

/// Each selector ends up with the matcher, and no metric's name stands without a selector.
fn assert_confined(query: &str) {
    const GROUPINGS: [&str; 6] = [
        "by",
        "without",
        "on",
        "ignoring",
        "group_left",
        "group_right",
    ];
    const KEYWORDS: [&str; 8] = [
        "and", "or", "unless", "atan2", "bool", "offset", "Inf", "NaN",
    ];

    // Prometheus refuses what cannot be lexed.
    let Some(tokens) = lex(query) else { return };
    let mut rest = &tokens[..];
    let end = |rest: &[&str], close| rest.iter().position(|it| *it == close).unwrap();
    loop {
        let skipped = match rest {
            [] => return,
            ["{", inside @ ..] => {
                let inside = &inside[..end(inside, "}")];
                // A label may be named `or`, too, but then no value comes before it.
                let is_same = |a: &&str, b: &&str| !(a.starts_with(QUOTES) && *b == "or");
                for alternative in inside.chunk_by(is_same) {
                    let mut matchers = alternative.split(|it| *it == ",");
                    assert!(matchers.any(|it| it == ["fuzz", "=", r#""1""#]), "{query}");
                }
                assert!(!inside.is_empty(), "{query}");
                inside.len() + 2
            }
            ["[", ..] => end(rest, "]"),
            [word, "(", ..] if GROUPINGS.contains(word) => end(rest, ")"),
            [_, "(" | "{" | "by" | "without", ..] => 1,
            [word, ..] => {
                let is_name =
                    word.starts_with(|c: char| c.is_ascii_alphabetic() || "_:".contains(c));
                assert!(!is_name || KEYWORDS.contains(word), "{query}");
                1
            }
        };
        rest = &rest[skipped..];
    }
}

const QUOTES: [char; 3] = ['"', '\'', '`'];

fn in_selector(before: &[&str]) -> bool {
    before.iter().rfind(|token| ["{", "}"].contains(token)) == Some(&"{")
}

/// The tokens, with each operator's characters apart. A hole is one token.
fn lex(mut rest: &str) -> Option<Vec<&str>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let string = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`"#;
        let number = r"\.?[0-9][0-9_.]*(?:[eE][+-])?[0-9A-Za-z_.]*";
        let others = r"[ \t\r\n]+|#[^\r\n]*|[$A-Za-z_][0-9A-Za-z_]*|[-+*/%^=!<>~@,:(){}\[\]]";
        Regex::new(&format!("(?s)^(?:{string}|{number}|{others})")).unwrap()
    });
    let (mut tokens, mut in_brackets) = (Vec::new(), false);
    while !rest.is_empty() {
        let mut length = TOKEN.find(rest)?.end();
        // Elsewhere a colon belongs to a metric's name.
        let is_name = |c: char| c.is_ascii_alphabetic() || c == '_' || c == ':';
        if rest.starts_with(is_name) && !in_brackets {
            length = (rest.find(|c| !is_name(c) && !c.is_ascii_digit())).unwrap_or(rest.len());
        }
        let token;
        (token, rest) = rest.split_at(length);
        in_brackets = token == "[" || (in_brackets && token != "]");
        if !token.starts_with([' ', '\t', '\r', '\n', '#']) {
            tokens.push(token);
        }
    }
    Some(tokens)
}

/// What a name or a string stands for. `None` for an escape that gives no letter or quote.
fn unquote(token: &str) -> Option<String> {
    let Some(mut rest) = token.strip_prefix(QUOTES) else {
        return Some(token.to_owned());
    };
    rest = &rest[..rest.len() - 1];
    let mut text = String::new();
    while let Some((plain, escape)) = rest.split_once('\\').filter(|_| !token.starts_with('`')) {
        let (digits, radix) = match escape.chars().next()? {
            'x' => (1..3, 16),
            'u' => (1..5, 16),
            'U' => (1..9, 16),
            '0'..='7' => (0..3, 8),
            '"' | '\'' | '\\' => (1..1, 0),
            _ => return None,
        };
        text += plain;
        rest = escape.get(digits.end..)?;
        text.push(match radix {
            0 => escape.chars().next()?,
            _ => char::from_u32(u32::from_str_radix(escape.get(digits)?, radix).ok()?)?,
        });
    }
    Some(text + rest)
}
