//! Reads an answer of the query API. Only a whole one gives samples.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::SERVER;
use crate::base::redact::MASK;
use crate::base::retry::{Attempt, quote};
use crate::engine::query::Sample;
use crate::{Error, ErrorKind};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reply<'b> {
    status: String,
    #[serde(borrow)]
    data: Option<Data<'b>>,
    error: String,
    warnings: Option<Vec<String>>,
    /// VictoriaMetrics says this in place of a warning.
    is_partial: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data<'b> {
    result_type: String,
    #[serde(borrow)]
    result: &'b RawValue,
}

#[derive(Deserialize)]
struct Element<'b> {
    #[serde(default)]
    metric: BTreeMap<String, String>,
    #[serde(borrow)]
    value: Point<'b>,
}

/// A time and a value. The value is text, since JSON has no NaN.
#[derive(Deserialize)]
struct Point<'b>(IgnoredAny, #[serde(borrow)] Cow<'b, str>);

/// `sent` has the request's headers, which no error may repeat.
pub(super) fn interpret(
    status: StatusCode,
    retry_after: Option<&str>,
    body: &[u8],
    sent: &HeaderMap,
) -> Attempt<Vec<Sample>> {
    let reply: Reply<'_> = serde_json::from_slice(body).unwrap_or_default();
    if !status.is_success() || reply.status == "error" {
        let mut message = format!("{SERVER} answered {status}");
        let is_about_login = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        if !reply.error.is_empty() && !is_about_login {
            message = format!("{message}: {}", quote_without(&reply.error, sent));
        }
        let error = |kind| Error::new(kind, &message).with_http_status(status.as_u16());
        return match status.as_u16() {
            408 | 429 | 500.. => Attempt::busy(error(ErrorKind::Retry), retry_after),
            300..400 => {
                let hint = "redirects are not followed: give the final URL";
                Attempt::Settled(Err(error(ErrorKind::Invalid).with_hint(hint)))
            }
            _ => Attempt::Settled(Err(error(ErrorKind::Invalid))),
        };
    }

    // Before version 3, remarks on a query's style came among the warnings.
    let mut warnings = reply.warnings.iter().flatten();
    let warning = warnings.find(|warning| !warning.starts_with("PromQL info:"));
    if warning.is_some() || reply.is_partial {
        let why = warning.map(|warning| format!(": {}", quote_without(warning, sent)));
        let message = format!("{SERVER}'s answer is partial{}", why.unwrap_or_default());
        return Attempt::Settled(Err(Error::retry(message)));
    }
    let data = reply.data.filter(|_| reply.status == "success");
    Attempt::Settled(data.ok_or_else(malformed).and_then(samples))
}

fn samples(data: Data<'_>) -> Result<Vec<Sample>, Error> {
    let result = data.result.get();
    let elements = match data.result_type.as_str() {
        "vector" => serde_json::from_str(result),
        "scalar" => serde_json::from_str(result).map(|value| {
            let metric = BTreeMap::new();
            vec![Element { metric, value }]
        }),
        _ => {
            let error = Error::invalid("a PromQL query must give an instant vector or a scalar");
            return Err(error.with_hint("reduce a range with a function such as `max_over_time`"));
        }
    };
    let sample = |element: Element<'_>| {
        let value = element.value.1.parse().map_err(|_| malformed())?;
        let labels = element.metric;
        Ok(Sample { labels, value })
    };
    let elements: Vec<_> = elements.map_err(|_| malformed())?;
    elements.into_iter().map(sample).collect()
}

fn malformed() -> Error {
    Error::retry(format!(
        "{SERVER}'s answer is cut short, or is not a vector of numbers"
    ))
}

/// A gateway's complaint may echo the request, in a form that no pattern would know.
fn quote_without(text: &str, sent: &HeaderMap) -> String {
    let mut text = text.to_owned();
    for value in sent.values() {
        let value = String::from_utf8_lossy(value.as_bytes());
        let secret = value.rsplit(' ').next().unwrap_or_default();
        let login = value.strip_prefix("Basic ");
        let login = login.and_then(|login| BASE64_STANDARD.decode(login).ok());
        let login = String::from_utf8(login.unwrap_or_default()).unwrap_or_default();
        let password = login.split_once(':').unwrap_or_default().1;
        for secret in [secret, password].into_iter().filter(|it| !it.is_empty()) {
            text = text.replace(secret, MASK);
        }
    }
    quote(&text)
}
