//! The values that a finding or a diagnosis shows.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

/// Values in the order of their names. Most rules show one or two, for which a [`Map`] takes as
/// much memory as all the rest of a finding.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Map<String, Value>")]
pub(crate) struct Evidence(Box<[(String, Value)]>);

impl Evidence {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }
}

impl From<Map<String, Value>> for Evidence {
    fn from(map: Map<String, Value>) -> Self {
        let mut entries = Vec::with_capacity(map.len());
        entries.extend(map);
        Self(entries.into())
    }
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
