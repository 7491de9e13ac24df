//! PromQL templates, whose holes take data and never syntax.
//!
//! The template is lexed once, at load, to learn what stands around each hole. Whatever fills a
//! hole later becomes exactly one string, number or duration token.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;
use std::time;

use crate::base::duration::Duration;

/// The most bytes in one label value.
const MAX_VALUE: usize = 4096;

/// A filled template, and the namespaces whose series it must not see.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Promql {
    pub(crate) text: String,
    pub(crate) excluded: Arc<BTreeSet<String>>,
}

#[derive(Debug)]
pub(crate) struct Template {
    /// Each hole, with the text before it.
    holes: Vec<(String, Hole)>,
    tail: String,
}

#[derive(Clone, Copy, Debug)]
struct Hole {
    param: usize,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    /// After `=` or `!=` in a selector.
    Label,
    /// After `=~` or `!~`, where the value must match only itself.
    Pattern,
    Number,
    /// In square brackets, or after `offset`.
    Duration,
}

/// What fills a hole.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Filling<'a> {
    Text(&'a str),
    Number(f64),
    Duration(time::Duration),
}

/// What a parameter must give, for every hole that it fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wanted {
    /// A string or a number.
    Label,
    /// A duration, its text, or a number of seconds.
    Duration,
    /// A number, or a duration, which stands for its seconds.
    Number,
}

/// Where a template is wrong, and why.
pub(crate) type Fault = (Range<usize>, &'static str);

impl Template {
    pub(crate) fn parse(source: &str, params: &[&str]) -> Result<Self, Fault> {
        let mut holes = Vec::new();
        let mut text = String::new();
        let (mut in_selector, mut in_range) = (false, false);
        let mut rest = source;

        while let Some(first) = rest.chars().next() {
            let start = source.len() - rest.len();
            let length =
                token_length(first, rest).ok_or((start..source.len(), "this string has no end"))?;
            let (token, after) = rest.split_at(length);
            let span = start..start + length;
            rest = after;

            let label = in_selector.then(|| label_role(&text)).flatten();
            let name = match first {
                '$' => token.strip_prefix('$'),
                '"' | '\'' | '`' => quoted_hole(token, label.is_some(), params)
                    .map_err(|why| (span.clone(), why))?,
                _ => None,
            };
            let Some(name) = name else {
                in_selector = first == '{' || (in_selector && first != '}');
                in_range = first == '[' || (in_range && first != ']');
                // A comment is dropped, so that it cannot pose as the operator before a hole.
                text.push_str(if first == '#' { " " } else { token });
                continue;
            };

            let param = params.iter().position(|param| *param == name);
            let param = param.ok_or((span.clone(), "this hole is not under `params`"))?;
            let glued =
                takes_digits(&text, in_range) || after.starts_with(|c| is_word(c) || c == '$');
            let role = match label {
                Some(_) if names_the_metric(&text) => Err("a hole cannot choose the metric"),
                _ if glued => Err("a hole cannot be part of a name, a number or a duration"),
                Some(role) => Ok(role),
                None if in_selector => Err("in a selector, a hole stands only for a label's value"),
                None if in_range || ends_in_offset(&text) => Ok(Role::Duration),
                None => Ok(Role::Number),
            };
            let role = role.map_err(|why| (span, why))?;
            holes.push((std::mem::take(&mut text), Hole { param, role }));
        }
        Ok(Self { holes, tail: text })
    }

    /// What the parameter at this position must give, if it fills any hole.
    pub(crate) fn wants(&self, param: usize) -> Option<Wanted> {
        let holes = self.holes.iter().filter(|(_, hole)| hole.param == param);
        let wanted = holes.map(|(_, hole)| match hole.role {
            Role::Label | Role::Pattern => Wanted::Label,
            Role::Duration => Wanted::Duration,
            Role::Number => Wanted::Number,
        });
        wanted.max()
    }

    /// Fills the holes from `values`, which are in the order of the parameters.
    ///
    /// On failure, gives the parameter's position and what is wrong with its value.
    pub(crate) fn fill(&self, values: &[Filling<'_>]) -> Result<String, (usize, &'static str)> {
        let mut query = String::new();
        for (text, hole) in &self.holes {
            query.push_str(text);
            let filled = match values.get(hole.param) {
                Some(&value) => hole.role.write(value, &mut query),
                None => Err("this hole has no value"),
            };
            filled.map_err(|why| (hole.param, why))?;
        }
        query.push_str(&self.tail);
        Ok(query)
    }
}

impl Role {
    fn write(self, value: Filling<'_>, query: &mut String) -> Result<(), &'static str> {
        match (self, value) {
            (_, Filling::Number(n)) if !n.is_finite() => return Err("a number must be finite"),
            (_, Filling::Text(text)) if text.len() > MAX_VALUE => {
                return Err("a label value has at most 4,096 bytes");
            }
            (Self::Number, Filling::Text(_)) => {
                return Err("outside a selector, a hole takes only a number or a duration");
            }
            (Self::Duration, Filling::Text(text)) => {
                let parsed = text
                    .parse()
                    .map_err(|_| "this is not a duration such as `5m`");
                return parsed.and_then(|Duration(it)| self.write(Filling::Duration(it), query));
            }
            // PromQL has no unit below the millisecond.
            (Self::Duration, Filling::Duration(it)) => {
                let rest = time::Duration::from_nanos((it.subsec_nanos() % 1_000_000).into());
                query.push_str(&Duration(it - rest).to_string());
            }
            (Self::Number, Filling::Duration(it)) => query.push_str(&it.as_secs_f64().to_string()),
            (_, Filling::Duration(_)) => return Err("a label's value cannot be a duration"),
            // A bare minus is an operator, which binds more loosely than `^`.
            (Self::Number | Self::Duration, Filling::Number(n)) if n.is_sign_negative() => {
                query.push_str(&format!("({n})"));
            }
            (Self::Number | Self::Duration, Filling::Number(n)) => query.push_str(&n.to_string()),
            (_, Filling::Number(n)) => return self.write(Filling::Text(&n.to_string()), query),
            (Self::Label, Filling::Text(text)) => quote(text, query),
            (Self::Pattern, Filling::Text(text)) => quote(&regex::escape(text), query),
        }
        Ok(())
    }
}

fn quote(text: &str, query: &mut String) {
    query.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => query.extend(['\\', c]),
            ' '..='~' => query.push(c),
            _ => drop(write!(query, "\\U{:08x}", u32::from(c))),
        }
    }
    query.push('"');
}

/// Each string, comment, hole and other character. A string that has no end takes all the rest.
#[cfg(feature = "prometheus")]
pub(crate) fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = token_length(rest.chars().next()?, rest).unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    })
}

/// The length of the string, comment, hole or other character that starts `text`.
fn token_length(first: char, text: &str) -> Option<usize> {
    let body = text.get(first.len_utf8()..)?;
    let until = |end: fn(char) -> bool| 1 + body.find(end).unwrap_or(body.len());
    match first {
        '#' => Some(until(|c| c == '\n' || c == '\r')),
        '$' => Some(until(|c| !c.is_ascii_alphanumeric() && c != '_')),
        '"' | '\'' | '`' => {
            let mut escaped = false;
            let end = body.find(|c| {
                let closes = c == first && !escaped;
                escaped = c == '\\' && !escaped && first != '`';
                closes
            });
            end.map(|end| end + 2)
        }
        _ => Some(first.len_utf8()),
    }
}

/// The name in `"$name"`. Any other `$` in a string is PromQL's own, as in `label_replace`.
fn quoted_hole<'a>(
    string: &'a str,
    is_label_value: bool,
    params: &[&str],
) -> Result<Option<&'a str>, &'static str> {
    let content = string.get(1..string.len() - 1).unwrap_or_default();
    let mut names = content.split('$').skip(1).map(|rest| {
        let mut words = rest
            .trim_start_matches('{')
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.next().unwrap_or_default()
    });
    let is_hole = |name: &&str| {
        params.contains(name) || (is_label_value && name.starts_with(char::is_alphabetic))
    };
    match names.find(is_hole) {
        Some(name) if is_label_value && content.strip_prefix('$') == Some(name) => Ok(Some(name)),
        Some(_) => Err("a hole stands for a whole label value, and no other part of a string"),
        None => Ok(None),
    }
}

/// The role of a value that follows `text`, if that ends in a label matcher's operator.
fn label_role(text: &str) -> Option<Role> {
    let text = text.trim_end();
    if text.ends_with("=~") || text.ends_with("!~") {
        return Some(Role::Pattern);
    }
    text.ends_with('=').then_some(Role::Label)
}

/// Whether the matcher that ends `text` may be for `__name__`, which escapes can spell too.
fn names_the_metric(text: &str) -> bool {
    let matcher = text.rsplit(['{', ',']).next().unwrap_or_default();
    let label = matcher.trim_end_matches(|c: char| c.is_whitespace() || "=!~\"'`".contains(c));
    label.ends_with("__name__") || label.contains('\\')
}

/// Whether digits after `text` would join its last token, as after `up`, `job:` or `1e+`.
fn takes_digits(text: &str, in_range: bool) -> bool {
    match text.as_bytes() {
        [.., b'0'..=b'9' | b'.' | b'_', b'e' | b'E', b'+' | b'-'] => true,
        [.., b':'] => !in_range,
        _ => text.ends_with(is_word),
    }
}

/// Whether `text` ends in `offset` or `offset -`.
fn ends_in_offset(text: &str) -> bool {
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || c == '-');
    let word = text.rsplit(|c| !is_word(c) && c != ':').next();
    word.is_some_and(|word| word.eq_ignore_ascii_case("offset"))
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || "_.".contains(c)
}

#[cfg(test)]
mod tests {
    use super::Filling::{Number, Text};
    use super::*;

    fn fill(source: &str, value: Filling<'_>) -> Result<String, &'static str> {
        let template = Template::parse(source, &["x"]).map_err(|(_, why)| why)?;
        template.fill(&[value]).map_err(|(_, why)| why)
    }

    #[test]
    fn a_label_value_is_one_string_whatever_it_holds() {
        let expected = r#"up{pod="a\"} or up{b=\"\\\U0000000a"}"#;
        for source in ["up{pod=$x}", r#"up{pod="$x"}"#, "up{pod='$x'}"] {
            assert_eq!(fill(source, Text("a\"} or up{b=\"\\\n")).unwrap(), expected);
        }
    }

    #[test]
    fn a_value_in_a_pattern_matches_only_itself() {
        assert_eq!(fill("up{a=~$x}", Text(".*")).unwrap(), r#"up{a=~"\\.\\*"}"#);
    }

    #[test]
    fn outside_a_selector_only_a_number_fits() {
        assert_eq!(fill("up == $x", Number(0.5)).unwrap(), "up == 0.5");
        assert_eq!(fill("$x ^ 2", Number(-1.0)).unwrap(), "(-1) ^ 2");
        assert_eq!(fill("free-$x", Number(1.0)).unwrap(), "free-1");
        assert_eq!(fill("up[1h:$x]", Number(60.0)).unwrap(), "up[1h:60]");
        assert!(fill("up == $x", Text("1 or up")).is_err());
        assert!(fill("up == $x", Number(f64::NAN)).is_err());
    }

    #[test]
    fn a_duration_is_written_as_its_place_needs() {
        let window = Filling::Duration(time::Duration::from_micros(90_001_999));
        for (source, value, expected) in [
            ("rate(x[$x])", window, "rate(x[1m30s1ms])"),
            ("x[$x:$x] offset -$x", Text("1d"), "x[24h:24h] offset -24h"),
            ("x OFFSET $x", Text("0s"), "x OFFSET 0s"),
            ("job:offset - $x", window, "job:offset - 90.001999"),
        ] {
            assert_eq!(fill(source, value).unwrap(), expected);
        }
        assert!(fill("rate(x[$x])", Text("5m]) or (y[5m")).is_err());
        assert!(fill("x{a=$x}", window).is_err());
    }

    #[test]
    fn a_hole_never_stands_for_syntax() {
        for source in [
            "up{$x='a'}",
            "up{a='b', $x}",
            "up_$x",
            "up[$x$x]",
            "up > 1.$x",
            "up > 1e+$x",
            "job:$x",
            "rate(up[5m:1m]) / job:$x",
            r#"up{a=~"$x-.*"}"#,
            r#"up{a="${x}"}"#,
            r#"up{a="$undeclared"}"#,
            "up{a=$undeclared}",
            "{__name__=$x}",
            r#"{"\x5f_name__"=$x}"#,
            "up{ # a=\n $x}",
            r#"label_replace(up, "$x", "", "", "")"#,
            "up{a='b}",
        ] {
            assert!(Template::parse(source, &["x"]).is_err(), "{source}");
        }
    }

    #[test]
    fn promql_keeps_its_own_dollars() {
        let source = r#"label_replace(up{a=~"b$"}, "c", "$1", "d", "(.*)\"}")"#;
        assert_eq!(fill(source, Number(1.0)).unwrap(), source);
    }
}
