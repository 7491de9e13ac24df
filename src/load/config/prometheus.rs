//! The config's `prometheus` key.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::secret::Secret;
use crate::base::duration;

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
    /// The deadline of each query.
    pub(crate) timeout: Option<duration::Duration>,
}
