//! A bounded copy of the few objects that discovery watches.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, ResourceExt};
use serde::de::DeserializeOwned;

use super::scrubber::Scrubber;
use crate::Error;
use crate::base::error::root_cause;
use crate::base::redact::Redactor;

/// The most Services that are remembered for one plugin in one namespace. Only one may offer it.
const MAX_SERVICES: usize = 16;
const CROWDED_PAUSE: Duration = Duration::from_secs(5);

/// All the objects that match, after each change. It gives errors only until the first list has
/// been read: from then on, the last objects seen stand in while the watch is retried.
///
/// With too many objects it forgets them, gives an error, and starts again after a pause.
pub(super) fn mirror<K>(
    api: Api<K>,
    config: watcher::Config,
) -> BoxStream<'static, Result<Vec<K>, Error>>
where
    K: kube::Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let config = config.page_size(MAX_SERVICES as u32 + 1);
    let start = move || {
        watcher(api.clone(), config.clone())
            .default_backoff()
            .boxed()
    };
    let mirror = Mirror {
        events: start(),
        objects: BTreeMap::new(),
        is_listed: false,
    };
    let changes = stream::unfold((mirror, start), async |(mut mirror, start)| {
        if mirror.objects.len() > MAX_SERVICES {
            (mirror.events, mirror.objects) = (start(), BTreeMap::new());
            tokio::time::sleep(CROWDED_PAUSE).await;
        }
        Some((mirror.next().await?, (mirror, start)))
    });
    changes.boxed()
}

struct Mirror<K> {
    events: BoxStream<'static, watcher::Result<watcher::Event<K>>>,
    objects: BTreeMap<String, K>,
    is_listed: bool,
}

impl<K: kube::Resource<DynamicType = ()> + Clone> Mirror<K> {
    async fn next(&mut self) -> Option<Result<Vec<K>, Error>> {
        loop {
            let event = self.events.next().await?;
            let is_whole = !matches!(
                event,
                Ok(watcher::Event::Init | watcher::Event::InitApply(_))
            );
            match event {
                Ok(watcher::Event::Init) => self.objects.clear(),
                Ok(watcher::Event::InitDone) => self.is_listed = true,
                Ok(watcher::Event::InitApply(it) | watcher::Event::Apply(it)) => {
                    self.objects.insert(it.name_any(), it);
                }
                Ok(watcher::Event::Delete(it)) => drop(self.objects.remove(&it.name_any())),
                Err(error) => {
                    let error =
                        explain(&error).context(format_args!("cannot watch {}", K::plural(&())));
                    tracing::warn!(%error, "plugin discovery is retrying");
                    if self.is_listed {
                        continue;
                    }
                    return Some(Err(error));
                }
            }
            if self.objects.len() > MAX_SERVICES {
                let message =
                    format!("more than {MAX_SERVICES} Services in one namespace offer it");
                return Some(Err(Error::invalid(message)));
            }
            if is_whole {
                return Some(Ok(self.objects.values().cloned().collect()));
            }
        }
    }
}

/// kube's own message would quote all that a credential plugin printed.
fn explain(error: &watcher::Error) -> Error {
    let cause = std::error::Error::source(error).and_then(|it| it.downcast_ref());
    let why = match cause {
        Some(kube::Error::Auth(_)) => "cannot get the cluster's credentials".to_owned(),
        Some(kube::Error::Api(status)) => status.message.clone(),
        _ => root_cause(error).to_string(),
    };
    Error::retry(Scrubber(Redactor::base()).text(&why))
}
