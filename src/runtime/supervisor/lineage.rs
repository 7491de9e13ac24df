//! Follows who owns what, for the kinds that have findings and the kinds above them.
//!
//! No rule need read a ReplicaSet for one to stand between a Pod and its owner, so the watcher's
//! tables will not do. Each kind gets a watch of its metadata, from when it is first needed.

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PartialObjectMeta};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, ResourceExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::findings::Presenter;
use super::term::Parts;
use super::view::{self, View};
use crate::engine::query::{Answer, Resource};
use crate::engine::report::ObjectRef;
use crate::language::schema::split;
use crate::runtime::cluster::api::Cluster;

/// How long a new view is held back for a kind's first list, so that a moment of not knowing does
/// not flicker through every status.
const PATIENCE: Duration = Duration::from_secs(5);

const DISCOVERY_RETRY: Duration = Duration::from_secs(5);
const QUEUED_NEWS: usize = 256;

/// A group, and a kind.
type Kind = (String, String);

/// The owners of each object that has any, by its uid.
type Edges = HashMap<String, Vec<ObjectRef>>;

enum Known {
    ListingSince(Instant),
    Failed(String),
    Listed(Edges),
}

enum News {
    Known(Known),
    Changed(String, Vec<ObjectRef>),
}

/// Keeps the reconcilers' view current.
pub(super) async fn present<R>(parts: &Parts<R>, presenter: &Presenter) -> Infallible {
    let (mut sight, mut queue) = (parts.sight.subscribe(), parts.queue.subscribe());
    let (sender, mut news) = mpsc::channel(QUEUED_NEWS);
    let (mut kinds, mut feeds) = (HashMap::new(), JoinSet::new());
    let (mut view, mut rested_at) = (Arc::<View>::default(), Instant::now());
    let mut due_at = Some(rested_at);
    loop {
        let is_news = tokio::select! {
            _ = sight.changed() => true,
            _ = queue.changed() => true,
            Some((kind, news)) = news.recv() => receive(&mut kinds, kind, news, &view),
            () = sleep_until(due_at.unwrap_or(rested_at)), if due_at.is_some() => {
                let started = Instant::now();
                let (sight, queue) = (sight.borrow().clone(), queue.borrow().clone());
                let mut wanted = BTreeSet::new();
                view = Arc::new(View::new(&sight, &queue, |it| owners(&kinds, it, &mut wanted)));
                for kind in wanted {
                    kinds.insert(kind.clone(), Known::ListingSince(started));
                    feeds.spawn(feed(parts.cluster.clone(), parts.scope.clone(), kind, sender.clone()));
                }
                due_at = kinds.values().filter_map(Known::awaited_until).min();
                if due_at.is_none() {
                    presenter.present(Arc::clone(&view));
                }
                // However many findings there are, this takes a fifth of the time at most.
                rested_at = Instant::now() + started.elapsed() * 4;
                false
            }
        };
        if is_news {
            due_at = Some(rested_at);
        }
    }
}

impl Known {
    fn awaited_until(&self) -> Option<Instant> {
        match self {
            Self::ListingSince(since) => Some(*since + PATIENCE).filter(|it| *it > Instant::now()),
            _ => None,
        }
    }
}

fn owners<'k>(
    kinds: &'k HashMap<Kind, Known>,
    object: &ObjectRef,
    wanted: &mut BTreeSet<Kind>,
) -> Result<&'k [ObjectRef], String> {
    let kind = (
        split(object.api_version()).0.to_owned(),
        object.kind().to_owned(),
    );
    let why = match kinds.get(&kind) {
        Some(Known::Listed(edges)) => {
            let owners = object.uid().and_then(|uid| edges.get(uid));
            return Ok(owners.map_or(&[], Vec::as_slice));
        }
        Some(Known::Failed(why)) => why,
        Some(Known::ListingSince(_)) => "the kind has not been listed yet",
        None => {
            wanted.insert(kind);
            "the kind has not been listed yet"
        }
    };
    Err(format!("cannot tell who owns a {}: {why}", object.kind()))
}

/// Tells whether the news bears on `view`.
fn receive(kinds: &mut HashMap<Kind, Known>, kind: Kind, news: News, view: &View) -> bool {
    match (news, kinds.get_mut(&kind)) {
        (News::Changed(uid, owners), Some(Known::Listed(edges))) => {
            let before = edges.remove(&uid).unwrap_or_default();
            let matters = before != owners && view.nodes.contains_key(&uid);
            if !owners.is_empty() {
                edges.insert(uid, owners);
            }
            matters
        }
        // Owners seldom change, so during an outage the last that were seen will do.
        (News::Known(Known::Failed(_)), Some(Known::Listed(_))) | (News::Changed(..), _) => false,
        (News::Known(known), _) => {
            kinds.insert(kind, known);
            true
        }
    }
}

/// Runs until it is aborted.
async fn feed(
    cluster: Cluster,
    scope: Option<String>,
    kind: Kind,
    news: mpsc::Sender<(Kind, News)>,
) {
    // A presenter that has stopped is about to abort this task.
    let send = async |it| drop(news.send((kind.clone(), it)).await);
    let api = loop {
        match api(&cluster, scope.as_deref(), &kind).await {
            Ok(api) => break api,
            Err(known) => send(News::Known(known)).await,
        }
        sleep(DISCOVERY_RETRY).await;
    };
    let edge = |object: PartialObjectMeta<DynamicObject>| {
        let owners = view::owners(object.namespace().as_deref(), object.owner_references());
        (object.uid().unwrap_or_default(), owners)
    };
    let mut events = pin!(watcher(api, watcher::Config::default()).default_backoff());
    let mut listed = Edges::new();
    while let Some(event) = events.next().await {
        match event {
            Ok(watcher::Event::Init) => listed.clear(),
            Ok(watcher::Event::InitApply(object)) => {
                listed.extend(Some(edge(object)).filter(|(_, owners)| !owners.is_empty()));
            }
            Ok(watcher::Event::InitDone) => {
                send(News::Known(Known::Listed(std::mem::take(&mut listed)))).await;
            }
            Ok(watcher::Event::Apply(object)) => {
                let (uid, owners) = edge(object);
                send(News::Changed(uid, owners)).await;
            }
            Ok(watcher::Event::Delete(object)) => {
                send(News::Changed(edge(object).0, Vec::new())).await;
            }
            Err(error) => send(News::Known(Known::Failed(explain(&error)))).await,
        }
    }
}

/// The kind's metadata, in the version that the cluster prefers, or what is known without it.
async fn api(
    cluster: &Cluster,
    scope: Option<&str>,
    (group, kind): &Kind,
) -> Result<Api<PartialObjectMeta<DynamicObject>>, Known> {
    let discovery = cluster.discover().await;
    let discovery = discovery.map_err(|error| Known::Failed(error.to_string()))?;
    let any_version = match group.as_str() {
        "" => Resource::new("v1", kind),
        group => Resource::new(&format!("{group}/*"), kind),
    };
    let served = match discovery.find(&any_version) {
        Answer::Found(Some(served)) => served,
        Answer::Found(None) | Answer::Unavailable(_) => return Err(Known::Listed(Edges::new())),
        Answer::Failed(error) => return Err(Known::Failed(error.to_string())),
    };
    let version = served.resource.version().unwrap_or_default();
    let named = GroupVersionKind::gvk(group, version, kind);
    let resource = ApiResource::from_gvk_with_plural(&named, &served.plural);
    let client = cluster.client().clone();
    Ok(match scope.filter(|_| served.is_namespaced) {
        Some(namespace) => Api::namespaced_with(client, namespace, &resource),
        None => Api::all_with(client, &resource),
    })
}

/// It goes into a status, and kube's own message would quote all that a credential plugin printed.
fn explain(error: &watcher::Error) -> String {
    match std::error::Error::source(error).and_then(|it| it.downcast_ref()) {
        Some(kube::Error::Api(status)) if status.code == 403 => {
            "this account may not list and watch the kind".to_owned()
        }
        _ => "the kind cannot be listed".to_owned(),
    }
}
