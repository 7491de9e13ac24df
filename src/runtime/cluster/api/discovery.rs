//! Which kinds the cluster serves, and where.

use std::collections::BTreeMap;

use futures_util::future::try_join;
use futures_util::{StreamExt, stream};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResource};
use kube::core::discovery::v2::{APIGroupDiscovery, APIResourceDiscovery};
use serde::Deserialize;

use super::Cluster;
use crate::Error;
use crate::base::json::drop_nulls;
use crate::engine::query::{Answer, ObjectRef, Resource};
use crate::language::object::{Object, is_custom_group};
use crate::language::schema::split;
use crate::runtime::cluster::http::{self, Call, escape, root};

const AGGREGATED: &str =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

/// The most documents of single API versions that are fetched at once.
pub(super) const CONCURRENCY: usize = 8;

/// What the cluster served at one moment.
#[derive(Debug, PartialEq)]
pub(crate) struct Discovery {
    /// The versions of each group, the preferred one first.
    groups: BTreeMap<String, Vec<Version>>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Version {
    pub(super) api_version: String,
    /// An error if the aggregated API that serves them is broken.
    pub(super) kinds: Result<Vec<Kind>, Error>,
}

/// A kind that can be listed, in one version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Kind {
    pub(crate) resource: Resource,
    pub(crate) plural: String,
    pub(crate) short_names: Vec<String>,
    pub(crate) is_namespaced: bool,
    pub(crate) is_watchable: bool,
}

impl Kind {
    /// Nothing for a subresource, or for a resource that cannot be listed.
    fn listable(
        resource: Resource,
        plural: String,
        short_names: Vec<String>,
        is_namespaced: bool,
        verbs: &[String],
    ) -> Option<Self> {
        let allows = |verb| verbs.iter().any(|it| it == verb);
        (allows("list") && !plural.contains('/')).then(|| Self {
            resource,
            plural,
            short_names,
            is_namespaced,
            is_watchable: allows("watch"),
        })
    }

    /// The URL path of its objects. A cluster-scoped kind ignores `namespace`.
    pub(crate) fn path(&self, namespace: Option<&str>) -> String {
        let (root, plural) = (root(&self.resource.api_version()), escape(&self.plural));
        match namespace.filter(|_| self.is_namespaced) {
            Some(namespace) => format!("{root}/namespaces/{}/{plural}", escape(namespace)),
            None => format!("{root}/{plural}"),
        }
    }
}

impl Discovery {
    pub(super) async fn fetch(cluster: &Cluster) -> Result<Self, Error> {
        let index = async |path| {
            let call = Call {
                accept: AGGREGATED,
                ..Call::get(path)
            };
            Index::parse(&cluster.read(call).await?.body()?)
        };
        let (core, named) = try_join(index("/api"), index("/apis"))
            .await
            .map_err(|error| error.context("cannot read the cluster"))?;

        let listed = core.versions().into_iter().chain(named.versions());
        let versions: Vec<_> = stream::iter(listed)
            .map(|(api_version, kinds)| Version::complete(cluster, api_version, kinds))
            .buffered(CONCURRENCY)
            .collect()
            .await;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for version in versions {
            let group = split(&version.api_version).0.to_owned();
            groups.entry(group).or_default().push(version);
        }
        if groups.contains_key("") {
            Ok(Self { groups })
        } else {
            Err(Error::retry("the cluster does not serve the core API"))
        }
    }

    pub(crate) fn is_cluster_scoped(&self, object: &ObjectRef) -> bool {
        let kind = self.find(&Resource::new(object.api_version(), object.kind()));
        matches!(kind, Answer::Found(Some(kind)) if !kind.is_namespaced)
    }

    /// Whether an API version, or with `group/*` any of a group, is registered. It may be broken.
    pub(crate) fn serves(&self, api_version: &str) -> bool {
        let (group, wanted) = split(api_version);
        let mut versions = self.groups.get(group).into_iter().flatten();
        versions.any(|version| wanted == "*" || version.api_version == api_version)
    }

    /// The served kind that `resource` names; for `group/*`, in the version that is preferred.
    ///
    /// `None` proves that there are no such objects. That cannot be said of a kind which is served
    /// in other versions only, nor where an aggregated API is broken.
    pub(crate) fn find(&self, resource: &Resource) -> Answer<Option<&Kind>> {
        let mut otherwise = Answer::Found(None);
        for version in self.groups.get(resource.group()).into_iter().flatten() {
            let is_meant = resource.matches(&version.api_version, resource.kind());
            let mut kinds = version.kinds.iter().flatten();
            let found = kinds.find(|it| it.resource.kind() == resource.kind());
            match (found, &version.kinds) {
                (Some(kind), _) if is_meant => return Answer::Found(Some(kind)),
                (_, Err(error)) if is_meant => otherwise = Answer::Failed(error.clone()),
                (Some(kind), _) if otherwise == Answer::Found(None) => {
                    let why = format!("the cluster serves {}, not {resource}", kind.resource);
                    otherwise = Answer::Unavailable(why);
                }
                _ => {}
            }
        }
        otherwise
    }

    /// Answers a query for `resource`, with `list` if the kind is served.
    pub(super) async fn answer<'d, F>(
        &'d self,
        resource: &Resource,
        list: impl FnOnce(&'d Kind) -> F,
    ) -> Answer<Vec<Object>>
    where
        F: Future<Output = Result<Vec<Object>, Error>>,
    {
        match self.find(resource) {
            Answer::Found(Some(kind)) => list(kind).await.into(),
            otherwise => otherwise.map(|_| Vec::new()),
        }
    }

    /// Every kind, those of the core group first.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.versions().flat_map(|it| it.kinds.iter().flatten())
    }

    /// By group, and within it by preference.
    pub(super) fn versions(&self) -> impl Iterator<Item = &Version> {
        self.groups.values().flatten()
    }
}

impl Version {
    /// Asks the API version itself for its kinds, where the index did not have them.
    async fn complete(cluster: &Cluster, api_version: String, known: Option<Vec<Kind>>) -> Self {
        let kinds = match known {
            Some(kinds) => Ok(kinds),
            None => Self::fetch_kinds(cluster, &api_version).await,
        };
        let kinds = kinds.map_err(|it| it.context(format_args!("cannot discover {api_version}")));
        Self { api_version, kinds }
    }

    async fn fetch_kinds(cluster: &Cluster, api_version: &str) -> Result<Vec<Kind>, Error> {
        let path = root(api_version);
        // An aggregated API may stay broken for weeks, and most scans have no need of it.
        let call = Call {
            is_patient: !is_custom_group(split(api_version).0),
            ..Call::get(&path)
        };
        let Resources { resources } = http::parse(&cluster.read(call).await?.body()?)?;
        let kind = |it: APIResource| {
            let resource = Resource::new(api_version, &it.kind);
            let short_names = it.short_names.unwrap_or_default();
            Kind::listable(resource, it.name, short_names, it.namespaced, &it.verbs)
        };
        Ok(resources.into_iter().flatten().filter_map(kind).collect())
    }
}

/// kube's types for this and for an [`Index`] would take any JSON object for an empty list.
#[derive(Deserialize)]
struct Resources {
    #[serde(deserialize_with = "Option::deserialize")]
    resources: Option<Vec<APIResource>>,
}

/// `/api` or `/apis`: aggregated, or as servers before 1.30 give them.
#[derive(Deserialize)]
#[serde(untagged)]
enum Index {
    Aggregated { items: Vec<APIGroupDiscovery> },
    Core { versions: Vec<String> },
    Named { groups: Vec<APIGroup> },
}

impl Index {
    fn parse(body: &[u8]) -> Result<Self, Error> {
        let mut index = http::parse(body)?;
        // A resource that has only subresources, as KubeVirt's do, comes with `"verbs": null`, and
        // kube's types refuse that.
        drop_nulls(&mut index);
        Self::deserialize(index).map_err(|_| http::malformed())
    }

    /// Each API version, by preference, with its kinds if they are current.
    fn versions(self) -> Vec<(String, Option<Vec<Kind>>)> {
        let bare = |api_version| (api_version, None);
        match self {
            Self::Aggregated { items } => items.into_iter().flat_map(aggregated).collect(),
            Self::Core { versions } => versions.into_iter().map(bare).collect(),
            Self::Named { groups } => groups
                .into_iter()
                .flat_map(by_preference)
                .map(bare)
                .collect(),
        }
    }
}

fn aggregated(group: APIGroupDiscovery) -> impl Iterator<Item = (String, Option<Vec<Kind>>)> {
    let name = group.metadata.and_then(|it| it.name).unwrap_or_default();
    group.versions.into_iter().filter_map(move |version| {
        let api_version = match name.as_str() {
            "" => version.version?,
            group => format!("{group}/{}", version.version?),
        };
        let kind = |it: APIResourceDiscovery| {
            let resource = Resource::new(&api_version, &it.response_kind?.kind?);
            let is_namespaced = it.scope.as_deref() == Some("Namespaced");
            Kind::listable(
                resource,
                it.resource?,
                it.short_names,
                is_namespaced,
                &it.verbs,
            )
        };
        let is_current = version.freshness.as_deref() != Some("Stale");
        let kinds = is_current.then(|| version.resources.into_iter().filter_map(kind).collect());
        Some((api_version, kinds))
    })
}

fn by_preference(mut group: APIGroup) -> impl Iterator<Item = String> {
    let preferred = group.preferred_version.as_ref();
    group.versions.sort_by_key(|it| Some(it) != preferred);
    group.versions.into_iter().map(|it| it.group_version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_without_verbs_does_not_hide_its_neighbours() {
        let index = br#"{"items": [{"metadata": {"name": "a.example"}, "versions": [{
            "version": "v1", "resources": [
                {"resource": "consoles", "responseKind": {}, "verbs": null},
                {"resource": "machines", "responseKind": {"kind": "Machine"}, "verbs": ["list"]}
            ]}]}]}"#;
        let (_, kinds) = Index::parse(index).unwrap().versions().remove(0);
        let paths = Vec::from_iter(kinds.unwrap().iter().map(|kind| kind.path(None)));
        assert_eq!(paths, ["/apis/a.example/v1/machines"]);
    }
}
