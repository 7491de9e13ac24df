//! How a document names Kubernetes kinds.

use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::base::text::is_dns_label;
use crate::base::yaml::Spanned;

const MAX_GROUP_BYTES: usize = 253;

/// A Kubernetes kind.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ResourceName {
    /// Such as `v1` or `apps/v1`. `keda.sh/*` is any version, and `*` any custom group.
    pub(crate) api_version: Spanned<String>,
    /// Such as `Pod`. `*` is any custom kind.
    pub(crate) kind: Spanned<String>,
}

/// Whether `text` is `v1`, or a group with a version or `*`.
pub(crate) fn is_api_version(text: &str) -> bool {
    match text.split_once('/') {
        Some((group, version)) => {
            group.len() <= MAX_GROUP_BYTES
                && group.split('.').all(is_dns_label)
                && (version == "*" || is_dns_label(version))
        }
        // The core group has one version, so any other word is a group that lacks its version.
        None => text == "v1",
    }
}

/// One kind, or a list of them.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub(crate) enum ResourceNames {
    One(ResourceName),
    Many(Vec<ResourceName>),
}

impl Deref for ResourceNames {
    type Target = [ResourceName];

    fn deref(&self) -> &[ResourceName] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

// A derived untagged enum would buffer its input, and so lose the positions.
impl<'de> Deserialize<'de> for ResourceNames {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;

        impl<'de> Visitor<'de> for OneOrMany {
            type Value = ResourceNames;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("`{apiVersion, kind}` or a list of them")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(ResourceNames::One)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(ResourceNames::Many)
            }
        }

        deserializer.deserialize_any(OneOrMany)
    }
}
