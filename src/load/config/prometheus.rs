//! The config's `prometheus` key.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::secret::Secret;
use crate::base::duration;
use crate::base::yaml::Spanned;

/// How to reach the server that answers `promql` queries.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(not(feature = "prometheus"), expect(dead_code))]
pub struct Prometheus {
    /// Its base URL, such as `http://prometheus.monitoring:9090`.
    pub(crate) url: Secret,
    /// A file that holds a bearer token.
    pub(crate) bearer_token_file: Option<PathBuf>,
    /// PEM certificates to trust beside the system's.
    pub(crate) ca_file: Option<PathBuf>,
    /// Headers for each request, such as `X-Scope-OrgID`.
    #[serde(default)]
    pub(crate) headers: BTreeMap<String, Secret>,
    /// What to add to every selector, on a server that holds several clusters' series.
    #[serde(default)]
    pub(crate) matchers: Matchers,
    /// The deadline of each query.
    pub(crate) timeout: Option<duration::Duration>,
}

/// Label matchers, which are kept as PromQL.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(from = "WrittenMatchers")]
#[cfg_attr(not(feature = "prometheus"), expect(dead_code))]
pub(crate) struct Matchers(pub(crate) Vec<Spanned<String>>);

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a list of PromQL matchers, or a map of labels to quoted values"
)]
enum WrittenMatchers {
    /// Matchers such as `env=~"prod|stage"`.
    List(Vec<Spanned<String>>),
    /// The value that each label must have.
    Equal(BTreeMap<String, Spanned<String>>),
}

impl From<WrittenMatchers> for Matchers {
    fn from(written: WrittenMatchers) -> Self {
        // PromQL reads a string as JSON writes it.
        let equal = |(label, value): (String, Spanned<String>)| {
            value.map(|value| format!("{}={}", json!(label), json!(value)))
        };
        match written {
            WrittenMatchers::List(matchers) => Self(matchers),
            WrittenMatchers::Equal(labels) => Self(labels.into_iter().map(equal).collect()),
        }
    }
}
