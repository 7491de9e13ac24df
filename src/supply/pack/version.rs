//! The version of celpack's own formats, which a pack's manifest and the config both state.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Error;
use crate::base::yaml::Node;

/// The version of celpack's own formats.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub(crate) enum ApiVersion {
    #[default]
    #[serde(rename = "celpack.dev/v1")]
    V1,
}

impl ApiVersion {
    /// Call it first, so that a key from a later format is not reported as a typing slip.
    pub(crate) fn check(document: &Node) -> Result<(), Error> {
        let Some(node) = document.get("apiVersion") else {
            return Ok(());
        };
        match node
            .as_str()
            .and_then(|it| it.strip_prefix("celpack.dev/v"))
        {
            None | Some("1") => Ok(()),
            Some(version) => Err(node
                .error(format!("this celpack reads format v1, not v{version}"))
                .with_hint("upgrade celpack, or write the file as `celpack.dev/v1`")),
        }
    }
}
