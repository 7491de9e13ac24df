//! Base64.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::from;
use crate::language::cel::function::Type::{Bytes, String};
use crate::language::cel::function::{Function, signature};
use crate::language::cel::{Context, Evaluation, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("base64.encode", from!(Bytes => String), encode),
    Function::global("base64.decode", from!(String => Bytes), decode),
];

/// Like Go, this takes text with or without padding, and ignores the spare bits at its end.
pub(super) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

fn encode<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let [Value::Bytes(bytes)] = *args else {
        return Err(cx.no_overload());
    };
    cx.charge_scan(bytes.len() + 32)?;
    let text = base64::display::Base64Display::new(bytes, &BASE64);
    cx.format(format_args!("{text}")).map(Value::String)
}

fn decode<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let text = cx.text_to_parse(args, 1)?;
    // The text is often a secret, so the error does not quote it.
    let bytes = BASE64.decode(text.replace(['\r', '\n'], ""));
    let bytes = bytes.map_err(|_| cx.error("the text is not base64"))?;
    cx.concat_bytes(&[&bytes]).map(Value::Bytes)
}
