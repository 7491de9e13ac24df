//! Which kinds the cluster serves, and where.

use std::collections::BTreeMap;

use futures_util::future::try_join;
use futures_util::{StreamExt, stream};
use serde::Deserialize;

use super::Cluster;
use crate::Error;
use crate::engine::query::{Answer, Resource};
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
    pub(crate) is_namespaced: bool,
    pub(crate) is_watchable: bool,
}

impl Kind {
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
            http::parse::<Index>(&cluster.read(call).await?.body()?)
        };
        let (core, named) = try_join(index("/api"), index("/apis"))
            .await
            .map_err(|error| error.context("cannot read the cluster"))?;

        let listed = core.versions().into_iter().chain(named.versions());
        let versions: Vec<_> = stream::iter(listed)
            .map(|(api_version, resources)| Version::complete(cluster, api_version, resources))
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

    /// By group, and within it by preference.
    pub(super) fn versions(&self) -> impl Iterator<Item = &Version> {
        self.groups.values().flatten()
    }
}

impl Version {
    /// Asks the API version itself for its resources, where the index did not have them.
    async fn complete(cluster: &Cluster, api_version: String, known: Option<Vec<Entry>>) -> Self {
        let entries = match known {
            Some(entries) => Ok(entries),
            None => Self::entries(cluster, &api_version).await,
        };
        let kind = |entry: Entry| entry.into_kind(&api_version);
        let kinds = entries
            .map(|entries| entries.into_iter().filter_map(kind).collect())
            .map_err(|error| error.context(format_args!("cannot discover {api_version}")));
        Self { api_version, kinds }
    }

    async fn entries(cluster: &Cluster, api_version: &str) -> Result<Vec<Entry>, Error> {
        let path = root(api_version);
        // An aggregated API may stay broken for weeks, and most scans have no need of it.
        let call = Call {
            is_patient: !is_custom_group(split(api_version).0),
            ..Call::get(&path)
        };
        let body = cluster.read(call).await?.body()?;
        let list: EntryList = http::parse(&body)?;
        Ok(list.resources.unwrap_or_default())
    }
}

/// `/api` or `/apis`: aggregated, or as servers before 1.30 give them.
#[derive(Deserialize)]
#[serde(untagged)]
enum Index {
    Aggregated { items: Vec<AggregatedGroup> },
    Core { versions: Vec<String> },
    Named { groups: Vec<Group> },
}

impl Index {
    /// Each API version, by preference, with its resources if they are current.
    fn versions(self) -> Vec<(String, Option<Vec<Entry>>)> {
        let bare = |api_version| (api_version, None);
        match self {
            Self::Aggregated { items } => items
                .into_iter()
                .flat_map(AggregatedGroup::versions)
                .collect(),
            Self::Core { versions } => versions.into_iter().map(bare).collect(),
            Self::Named { groups } => (groups.into_iter().flat_map(Group::versions))
                .map(bare)
                .collect(),
        }
    }
}

#[derive(Deserialize)]
struct AggregatedGroup {
    #[serde(default)]
    metadata: Name,
    #[serde(default)]
    versions: Vec<AggregatedVersion>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Name {
    name: String,
}

#[derive(Deserialize)]
struct AggregatedVersion {
    version: String,
    #[serde(default)]
    resources: Vec<Entry>,
    freshness: Option<String>,
}

impl AggregatedGroup {
    fn versions(self) -> impl Iterator<Item = (String, Option<Vec<Entry>>)> {
        self.versions.into_iter().map(move |it| {
            let api_version = match self.metadata.name.as_str() {
                "" => it.version,
                group => format!("{group}/{}", it.version),
            };
            let is_current = it.freshness.as_deref() != Some("Stale");
            (api_version, is_current.then_some(it.resources))
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    versions: Vec<GroupVersion>,
    preferred_version: Option<GroupVersion>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct GroupVersion {
    group_version: String,
}

impl Group {
    fn versions(mut self) -> impl Iterator<Item = String> {
        let preferred = self.preferred_version.as_ref();
        self.versions.sort_by_key(|it| Some(it) != preferred);
        self.versions.into_iter().map(|it| it.group_version)
    }
}

#[derive(Deserialize)]
struct EntryList {
    #[serde(deserialize_with = "Option::deserialize")]
    resources: Option<Vec<Entry>>,
}

/// A resource, in either form of discovery.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    #[serde(alias = "resource")]
    name: String,
    kind: String,
    response_kind: Option<ResponseKind>,
    namespaced: bool,
    scope: String,
    verbs: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct ResponseKind {
    kind: String,
}

impl Entry {
    fn into_kind(self, api_version: &str) -> Option<Kind> {
        let allows = |verb| self.verbs.iter().flatten().any(|it| it == verb);
        let kind = self.response_kind.map_or(self.kind, |it| it.kind);
        let is_subresource = self.name.contains('/');
        (allows("list") && !is_subresource).then(|| Kind {
            resource: Resource::new(api_version, &kind),
            plural: self.name,
            is_namespaced: self.namespaced || self.scope == "Namespaced",
            is_watchable: allows("watch"),
        })
    }
}
