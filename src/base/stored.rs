//! The version that every stored value carries, so that a later one is never misread.

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::base::text::printable;

/// The version of the format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(inline)]
pub(crate) enum Version {
    #[default]
    #[serde(rename = "v1")]
    V1,
}

/// The fields beside `version`. That is read first, wherever it stands, since a later version's
/// other fields would fail with a less telling error.
///
/// Each stored type is read through this, with `#[serde(from = "Versioned<Stored>")]`.
pub(crate) struct Versioned<T>(pub(crate) T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Versioned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = serde_json::Map::deserialize(deserializer)?;
        let version = fields.remove("version");
        let version = version.ok_or_else(|| D::Error::missing_field("version"))?;
        if version != "v1" {
            return Err(D::Error::custom(format_args!(
                "it was stored as version {:.32}, and this release of celpack reads only \"v1\"",
                printable(&version.to_string())
            )));
        }
        let fields = T::deserialize(Value::Object(fields));
        fields.map(Self).map_err(D::Error::custom)
    }
}
