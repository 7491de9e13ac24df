//! Named formats. `validate` gives the API server's own messages, so they are spelt as there.

use std::sync::LazyLock;

use base64::Engine;
use regex::Regex;

use super::encoding::BASE64;
use super::extension::{Extension, FORMAT};
use super::go::quote::Quoted;
use super::go::{rfc3339, url::Url};
use super::{from, urls};
use crate::language::cel::function::Type::{self, List, Optional};
use crate::language::cel::function::{Function, signature};
use crate::language::cel::{Context, Evaluation, ListBuilder, Value};

/// Declares [`Format`], with a function `format.NAME()` for each variant.
macro_rules! formats {
    ($($variant:ident = $name:literal,)+) => {
        #[derive(Clone, Copy, PartialEq)]
        pub(crate) enum Format { $($variant),+ }

        impl Format {
            const ALL: &[Self] = &[$(Self::$variant),+];

            pub(super) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        pub(super) const FUNCTIONS: &[Function] = &[
            Function::global("format.named", from!(Type::String => Optional(&FORMAT)), named),
            Function::receiver("validate", &[signature(&[FORMAT, Type::String], PROBLEMS)], validate),
            $(Function::global(concat!("format.", $name), &[signature(&[], FORMAT)], |_, _| {
                Ok(Value::Extension(&Extension::Format(Format::$variant)))
            })),+
        ];
    };
}

formats! {
    Dns1123Label = "dns1123Label",
    Dns1123LabelPrefix = "dns1123LabelPrefix",
    Dns1123Subdomain = "dns1123Subdomain",
    Dns1123SubdomainPrefix = "dns1123SubdomainPrefix",
    Dns1035Label = "dns1035Label",
    Dns1035LabelPrefix = "dns1035LabelPrefix",
    QualifiedName = "qualifiedName",
    LabelValue = "labelValue",
    Uri = "uri",
    Uuid = "uuid",
    Byte = "byte",
    Date = "date",
    Datetime = "datetime",
}

const PROBLEMS: Type = Optional(&List(&Type::String));

/// A kind of name: a length, and a pattern that its message quotes.
struct Name {
    max_bytes: usize,
    regex: LazyLock<Option<Regex>>,
    message: &'static str,
}

macro_rules! name {
    ($max_bytes:literal, $pattern:literal, $rule:literal, $examples:literal) => {
        Name {
            max_bytes: $max_bytes,
            regex: LazyLock::new(|| Regex::new(concat!("^(?:", $pattern, ")$")).ok()),
            message: concat!(
                $rule,
                " (e.g. ",
                $examples,
                ", regex used for validation is '",
                $pattern,
                "')"
            ),
        }
    };
}

static DNS_1123_LABEL: Name = name!(
    63,
    "[a-z0-9]([-a-z0-9]*[a-z0-9])?",
    "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', \
     and must start and end with an alphanumeric character",
    "'my-name',  or '123-abc'"
);
static DNS_1123_SUBDOMAIN: Name = name!(
    253,
    r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*",
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or \
     '.', and must start and end with an alphanumeric character",
    "'example.com'"
);
static DNS_1035_LABEL: Name = name!(
    63,
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an \
     alphabetic character, and end with an alphanumeric character",
    "'my-name',  or 'abc-123'"
);
static LABEL_VALUE: Name = name!(
    63,
    "(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?",
    "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or \
     '.', and must start and end with an alphanumeric character",
    "'MyValue',  or 'my_value',  or '12345'"
);
static NAME_PART: Name = name!(
    63,
    "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]",
    "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an \
     alphanumeric character",
    "'MyName',  or 'my.name',  or '123-abc'"
);

static UUID: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$").ok());
/// Any character may stand for the decimal point, as on the server.
static TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("^([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$").ok()
});

fn named<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let name = cx.text_to_parse(args, 1)?;
    match Format::ALL.iter().find(|format| format.name() == name) {
        Some(format) => cx.optional(Some(cx.extension(Extension::Format(*format))?)),
        None => Ok(Value::NONE),
    }
}

fn validate<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let [
        Value::Extension(Extension::Format(format)),
        Value::String(text),
    ] = *args
    else {
        return Err(cx.no_overload());
    };
    cx.charge(40)?;
    cx.charge_parse(text, urls::PARSE_COST)?;
    let problems = format.problems(text);
    if problems.is_empty() {
        return Ok(Value::NONE);
    }
    let mut list = ListBuilder::with_capacity(cx, problems.len())?;
    problems
        .iter()
        .try_for_each(|problem| list.push(cx.string(problem)?))?;
    cx.optional(Some(list.finish()?))
}

impl Format {
    fn problems(self, text: &str) -> Vec<String> {
        let unless =
            |is_valid: bool, problem: &str| Vec::from_iter((!is_valid).then(|| problem.to_owned()));
        match self {
            Self::Dns1123Label => dns_1123_label(text),
            Self::Dns1123LabelPrefix => dns_1123_label(&completed(text)),
            Self::Dns1123Subdomain => DNS_1123_SUBDOMAIN.problems(text),
            Self::Dns1123SubdomainPrefix => DNS_1123_SUBDOMAIN.problems(&completed(text)),
            Self::Dns1035Label => DNS_1035_LABEL.problems(text),
            Self::Dns1035LabelPrefix => DNS_1035_LABEL.problems(&completed(text)),
            Self::QualifiedName => qualified_name(text),
            Self::LabelValue => LABEL_VALUE.problems(text),
            Self::Uri => Vec::from_iter(
                Url::check(text)
                    .err()
                    .map(|why| format!("parse {}: {why}", Quoted(text))),
            ),
            Self::Uuid => unless(is_match(&UUID, text), "does not match the UUID format"),
            Self::Byte => unless(is_base64(text), "invalid base64"),
            Self::Date => unless(is_date(text), "invalid date"),
            Self::Datetime => unless(is_datetime(text), "invalid datetime"),
        }
    }
}

impl Name {
    fn problems(&self, text: &str) -> Vec<String> {
        let too_long = || format!("must be no more than {} characters", self.max_bytes);
        let too_long = (text.len() > self.max_bytes).then(too_long);
        let malformed = (!is_match(&self.regex, text)).then(|| self.message.to_owned());
        too_long.into_iter().chain(malformed).collect()
    }
}

fn dns_1123_label(text: &str) -> Vec<String> {
    let mut problems = DNS_1123_LABEL.problems(text);
    if text.contains('.')
        && is_match(&DNS_1123_SUBDOMAIN.regex, text)
        && let Some(malformed) = problems.last_mut()
    {
        "must not contain dots".clone_into(malformed);
    }
    problems
}

/// A prefix may end in a dash. The server puts a letter in place of it and of the byte before it.
fn completed(prefix: &str) -> String {
    let mut bytes = prefix.as_bytes().to_vec();
    if let [.., before, b'-'] = bytes.as_mut_slice() {
        *before = b'a';
        bytes.pop();
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn qualified_name(text: &str) -> Vec<String> {
    let (prefix, name) = match text.split_once('/') {
        Some((prefix, name)) => (Some(prefix), name),
        None => (None, text),
    };
    if name.contains('/') {
        let prefixed = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
        return vec![format!("a qualified name {} {prefixed}", NAME_PART.message)];
    }
    let empty = || "must be non-empty".to_owned();
    let of_prefix = match prefix {
        Some("") => vec![empty()],
        Some(prefix) => DNS_1123_SUBDOMAIN.problems(prefix),
        None => Vec::new(),
    };
    let of_name = name
        .is_empty()
        .then(empty)
        .into_iter()
        .chain(NAME_PART.problems(name));
    let of_prefix = of_prefix
        .iter()
        .map(|problem| format!("prefix part {problem}"));
    of_prefix
        .chain(of_name.map(|problem| format!("name part {problem}")))
        .collect()
}

fn is_base64(text: &str) -> bool {
    !text.is_empty() && text.len().is_multiple_of(4) && BASE64.decode(text).is_ok()
}

fn is_date(text: &str) -> bool {
    text.as_bytes()
        .as_array()
        .and_then(rfc3339::days_since_1970)
        .is_some()
}

fn is_datetime(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    parts.next().is_some_and(is_date) && parts.next().is_some_and(|time| is_match(&TIME, time))
}

fn is_match(regex: &Option<Regex>, text: &str) -> bool {
    regex.as_ref().is_some_and(|regex| regex.is_match(text))
}
