//! The version that every stored value carries, so that a later one is never misread.

use schemars::JsonSchema;
use serde::de::Error;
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

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(&Value::deserialize(deserializer)?)
    }
}

impl Version {
    fn read<E: Error>(version: &Value) -> Result<Self, E> {
        match version.as_str() {
            Some("v1") => Ok(Self::V1),
            _ => Err(E::custom(format_args!(
                "it was stored as version {:.32}, and this release of celpack reads only \"v1\"",
                printable(&version.to_string())
            ))),
        }
    }
}

/// The fields beside `version`. That is read first, wherever it stands, since a later version's
/// other fields would fail with a less telling error.
#[cfg(any(feature = "kube", feature = "plugins"))]
pub(crate) struct Versioned<T>(pub(crate) T);

#[cfg(any(feature = "kube", feature = "plugins"))]
impl<'de, T: serde::de::DeserializeOwned> Deserialize<'de> for Versioned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = serde_json::Map::deserialize(deserializer)?;
        let version = fields.remove("version");
        Version::read(&version.ok_or_else(|| D::Error::missing_field("version"))?)?;
        let fields = T::deserialize(Value::Object(fields));
        fields.map(Self).map_err(D::Error::custom)
    }
}
