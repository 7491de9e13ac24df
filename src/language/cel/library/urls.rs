//! URLs.

use std::borrow::Cow;

use super::extension::{Extension, URL};
use super::from;
use super::go::url::Url;
use crate::language::cel::function::Type::{Bool, List, Map, String};
use crate::language::cel::function::{Function, Signature, signature};
use crate::language::cel::{Context, Evaluation, Halt, ListBuilder, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("url", from!(String => URL), url),
    Function::global("isURL", from!(String => Bool), is_url),
    Function::receiver("getScheme", PART, |cx, args| part(cx, args, |url| url.scheme.into())),
    Function::receiver("getHost", PART, |cx, args| part(cx, args, Url::host)),
    Function::receiver("getHostname", PART, |cx, args| part(cx, args, |url| url.hostname_and_port().0)),
    Function::receiver("getPort", PART, |cx, args| part(cx, args, |url| url.hostname_and_port().1.into())),
    Function::receiver("getEscapedPath", PART, |cx, args| part(cx, args, |url| url.path.into())),
    Function::receiver("getQuery", from!(URL => Map(&String, &List(&String))), query),
];

const PART: &[Signature] = from!(URL => String);

/// Several passes. It also keeps what they put on the heap far below the limit on memory.
pub(super) const PARSE_COST: u64 = 4;

fn url<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let text = cx.text_to_parse(args, 2 * PARSE_COST)?;
    let url = Url::check(text).and_then(|()| Url::parse(text));
    let url = url.map_err(|why| cx.invalid(text, &format!("a URL: {why}")))?;
    cx.extension(Extension::Url(cx.format(format_args!("{url}"))?))
}

fn is_url<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    Ok(Value::Bool(
        Url::check(cx.text_to_parse(args, PARSE_COST)?).is_ok(),
    ))
}

fn part<'a>(
    cx: &Context<'a>,
    args: &[Value<'a>],
    get: fn(&Url<'a>) -> Cow<'a, str>,
) -> Evaluation<'a> {
    cx.string(&get(&only(cx, args)?))
}

fn query<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let mut pairs = ListBuilder::new(cx);
    for (key, value) in only(cx, args)?.query() {
        pairs.push((cx.string(&key)?, cx.string(&value)?))?;
    }
    pairs.sort_by_first(|a, b| a.as_str().cmp(&b.as_str()))?;

    let mut entries = ListBuilder::new(cx);
    for group in pairs
        .as_mut_slice()
        .chunk_by(|a, b| a.0.as_str() == b.0.as_str())
    {
        if let [(key, _), ..] = *group {
            entries.push((key, cx.list(group.iter().map(|pair| pair.1))?))?;
        }
    }
    entries.into_map()
}

fn only<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<Url<'a>, Halt<'a>> {
    let [Value::Extension(Extension::Url(text))] = *args else {
        return Err(cx.no_overload());
    };
    cx.charge_parse(text, PARSE_COST)?;
    Url::parse(text).map_err(|_| cx.invalid(text, "a URL"))
}
