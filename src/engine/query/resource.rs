//! A kind of object, or a pattern of kinds.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Error;
use crate::base::yaml::Spanned;
use crate::language::object::is_custom_group;
use crate::language::schema::split;
use crate::supply::pack::resource::{ResourceName, is_api_version};

const ANY: &str = "*";

/// A kind of object, such as `apps/v1 Deployment`.
///
/// The version may be `*`. In what a detection looks at, so may the kind and the whole API
/// version, which then stand for custom resources only.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Resource {
    group: Arc<str>,
    version: Arc<str>,
    kind: Arc<str>,
}

impl Resource {
    pub(crate) fn new(api_version: &str, kind: &str) -> Self {
        let (group, version) = match api_version {
            ANY => (ANY, ANY),
            _ => split(api_version),
        };
        Self {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
        }
    }

    /// What a detection looks at.
    pub(crate) fn pattern(name: &ResourceName) -> Result<Self, Error> {
        let resource = Self::parse(&name.api_version, &name.kind)?;
        if resource.kind() == ANY && resource.group() != ANY && !is_custom_group(resource.group()) {
            return Err(name
                .kind
                .error("`*` stands for custom resources only")
                .with_hint("list the built-in kinds one by one"));
        }
        Ok(resource)
    }

    /// What a query reads: one kind, in one version or in any.
    pub(crate) fn named(
        api_version: &Spanned<String>,
        kind: &Spanned<String>,
    ) -> Result<Self, Error> {
        let resource = Self::parse(api_version, kind)?;
        if resource.is_generic() {
            Err(kind.error("a query must name its group and its kind"))
        } else {
            Ok(resource)
        }
    }

    fn parse(api_version: &Spanned<String>, kind: &Spanned<String>) -> Result<Self, Error> {
        let resource = Self::new(api_version, kind);
        if **api_version != ANY && !is_api_version(api_version) {
            return Err(api_version
                .error("this is not an API version")
                .with_hint("write `v1`, `apps/v1`, `keda.sh/*` for any version, or `*`"));
        }
        if resource.kind() != ANY && !is_kind(kind) {
            return Err(kind
                .error("this is not a kind")
                .with_hint("a kind is singular and starts with a capital, as in `Deployment`"));
        }
        Ok(resource)
    }

    /// The API group, which is empty for the core group.
    pub fn group(&self) -> &str {
        &self.group
    }

    /// The version, or `None` if any will do.
    pub fn version(&self) -> Option<&str> {
        (&*self.version != ANY).then_some(&self.version)
    }

    /// Such as `Deployment`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The group and version, as in a manifest.
    pub fn api_version(&self) -> String {
        match self.group() {
            "" | ANY => self.version.to_string(),
            group => format!("{group}/{}", self.version),
        }
    }

    /// Whether objects of this API version and kind are meant.
    pub fn matches(&self, api_version: &str, kind: &str) -> bool {
        let (group, version) = split(api_version);
        self.is(group, kind) && (&*self.version == ANY || &*self.version == version)
    }

    /// Whether this kind is meant, in some version.
    pub(crate) fn is(&self, group: &str, kind: &str) -> bool {
        (self.kind() == kind || self.kind() == ANY)
            && (self.group() == group || (self.group() == ANY && is_custom_group(group)))
    }

    #[cfg(feature = "kube")]
    pub(crate) fn includes(&self, object: &crate::language::object::Object) -> bool {
        self.matches(object.api_version(), object.kind())
    }

    /// Whether the group or the kind is left open.
    pub(crate) fn is_generic(&self) -> bool {
        self.group() == ANY || self.kind() == ANY
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.is("", "Secret")
    }
}

/// Every query looks one up, and few share a kind's name.
impl Hash for Resource {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.api_version(), self.kind)
    }
}

pub(super) fn is_kind(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase())
        && text.len() <= 63
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_custom_resources_only() {
        let any = Resource::new("*", "*");
        assert!(any.matches("keda.sh/v1alpha1", "ScaledObject"));
        assert!(!any.matches("apps/v1", "Deployment"));
        assert!(!any.matches("v1", "Pod"));
    }

    #[test]
    fn any_version_stays_within_its_group() {
        let scaled = Resource::new("keda.sh/*", "ScaledObject");
        assert!(scaled.matches("keda.sh/v2", "ScaledObject"));
        assert!(!scaled.matches("keda.io/v2", "ScaledObject"));
        assert!(!scaled.matches("keda.sh/v2", "ScaledJob"));
    }
}
