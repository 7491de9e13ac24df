//! Finds enabled plugins among labelled Services, and keeps their certificates current.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt::Debug;

use futures_util::future::{self, BoxFuture};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::{Secret, Service};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, ResourceExt};
use serde::de::DeserializeOwned;

use super::endpoint::{Endpoint, Tls};
use super::host::{Host, Plugin};
use crate::Error;

const NAME_LABEL: &str = "celpack.dev/plugin";
const PORT_ANNOTATION: &str = "celpack.dev/plugin-port";
const SECRET_ANNOTATION: &str = "celpack.dev/plugin-client-secret";
const SERVER_NAME_ANNOTATION: &str = "celpack.dev/plugin-server-name";

impl Host {
    /// Watches the admin's namespaces, and keeps each enabled plugin connected to the Service that
    /// offers it, with the current contents of that Service's Secret.
    ///
    /// It never ends, so spawn it. While the API server is away, plugins stay as they were.
    /// [`Plugin::probe`] tells why a plugin is not in use.
    pub async fn discover(self, client: kube::Client) -> Infallible {
        let plugins = self.plugins().iter();
        future::join_all(plugins.map(|plugin| self.follow_services(plugin, &client))).await;
        future::pending().await
    }

    async fn follow_services(&self, plugin: &Plugin, client: &kube::Client) {
        let labelled =
            watcher::Config::default().labels(&format!("{NAME_LABEL}={}", plugin.name()));
        let mut changes = stream::select_all(self.namespaces.iter().map(|namespace| {
            let services = Api::<Service>::namespaced(client.clone(), namespace);
            mirror(services, labelled.clone()).map(move |services| (namespace, services))
        }));

        let mut namespaces = BTreeMap::new();
        let mut current = None;
        let mut secret: BoxFuture<'_, ()> = future::pending().boxed();
        loop {
            let change = tokio::select! {
                change = changes.next() => change,
                () = &mut secret => None,
            };
            let Some((namespace, services)) = change else {
                return;
            };
            namespaces.insert(namespace, services);
            // A namespace that is yet to be listed could hold a rival.
            if namespaces.len() < self.namespaces.len() {
                continue;
            }
            let offer = Offer::sole(namespaces.values());
            if current.as_ref() != Some(&offer) {
                secret = match &offer {
                    Ok(offer) => offer.clone().follow_secret(plugin, client).boxed(),
                    Err(error) => {
                        plugin.lost(error.clone());
                        future::pending().boxed()
                    }
                };
                current = Some(offer);
            }
        }
    }
}

/// What a Service says about the plugin behind it.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Offer {
    namespace: String,
    address: String,
    server_name: String,
    secret: String,
}

impl Offer {
    /// The offer of the only Service. With two, neither can be known to be the one that was meant.
    fn sole<'a>(
        namespaces: impl Iterator<Item = &'a Result<Vec<Service>, Error>>,
    ) -> Result<Self, Error> {
        let mut services = Vec::new();
        for listed in namespaces {
            services.extend(listed.as_ref().map_err(Error::clone)?);
        }
        let name =
            |it: &Service| format!("{}/{}", it.namespace().unwrap_or_default(), it.name_any());
        match services[..] {
            [] => Err(Error::retry("no Service offers it").with_hint(format!(
                "label its Service with `{NAME_LABEL}`, in one of `plugins.namespaces`"
            ))),
            [service] => Self::read(service)
                .map_err(|error| error.context(format_args!("the Service {}", name(service)))),
            [first, second, ..] => Err(Error::invalid(format!(
                "both the Services {} and {} offer it",
                name(first),
                name(second)
            ))),
        }
    }

    fn read(service: &Service) -> Result<Self, Error> {
        let annotation = |key| service.annotations().get(key);
        let lacks = |key| Error::invalid(format!("it needs the annotation `{key}`"));
        let spec = service.spec.clone().unwrap_or_default();

        let ports = spec.ports.unwrap_or_default();
        let port = match (annotation(PORT_ANNOTATION), &ports[..]) {
            (None, [only]) => only,
            (None, _) => return Err(lacks(PORT_ANNOTATION)),
            (Some(wanted), ports) => ports
                .iter()
                .find(|it| it.name.as_ref() == Some(wanted) || it.port.to_string() == *wanted)
                .ok_or_else(|| {
                    Error::invalid(format!("`{PORT_ANNOTATION}` names none of its ports"))
                })?,
        };

        let secret = annotation(SECRET_ANNOTATION).ok_or_else(|| lacks(SECRET_ANNOTATION))?;
        // The name goes into a field selector, where other characters are syntax.
        let in_name = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '.' | '-');
        if !(1..=253).contains(&secret.len()) || !secret.chars().all(in_name) {
            return Err(Error::invalid(format!(
                "`{SECRET_ANNOTATION}` is not a Secret's name"
            )));
        }

        let namespace = service.namespace().unwrap_or_default();
        let dns_name = format!("{}.{namespace}.svc", service.name_any());
        // Cluster DNS would answer with this alias, and following it here needs no cluster DNS.
        let alias = spec.external_name.as_ref();
        let alias = alias.filter(|_| spec.type_.as_deref() == Some("ExternalName"));
        Ok(Self {
            namespace,
            address: format!("{}:{}", alias.unwrap_or(&dns_name), port.port),
            server_name: annotation(SERVER_NAME_ANNOTATION)
                .unwrap_or(&dns_name)
                .clone(),
            secret: secret.clone(),
        })
    }

    /// Watches the one Secret by name, so that a Role can grant it and no other.
    async fn follow_secret(self, plugin: &Plugin, client: &kube::Client) {
        let named = watcher::Config::default().fields(&format!("metadata.name={}", self.secret));
        let mut changes = mirror(Api::namespaced(client.clone(), &self.namespace), named);
        while let Some(secrets) = changes.next().await {
            let connected = secrets.and_then(|secrets: Vec<Secret>| {
                let secret = secrets
                    .first()
                    .ok_or_else(|| Error::retry("it does not exist"))?;
                let address = plugin
                    .settings()
                    .address
                    .as_deref()
                    .unwrap_or(&self.address);
                plugin.found(Endpoint::new(address, self.tls(secret)?)?)
            });
            if let Err(error) = connected {
                let context = format!("the Secret {}/{}", self.namespace, self.secret);
                plugin.lost(error.context(context));
            }
        }
    }

    fn tls(&self, secret: &Secret) -> Result<Tls, Error> {
        let [ca, certificate, key] = ["ca.crt", "tls.crt", "tls.key"].map(|key| {
            let value = secret.data.as_ref().and_then(|data| data.get(key));
            value.ok_or_else(|| Error::invalid(format!("it has no `{key}`")))
        });
        Ok(Tls::from_pem(&ca?.0, &certificate?.0, &key?.0).with_server_name(&self.server_name))
    }
}

/// All the objects that match, after each change. It gives errors only until the first list has
/// been read: from then on, the last objects seen stand in while the watch is retried.
fn mirror<K>(api: Api<K>, config: watcher::Config) -> BoxStream<'static, Result<Vec<K>, Error>>
where
    K: kube::Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let mut objects = BTreeMap::new();
    let mut listed = false;
    let events = watcher(api, config).default_backoff();
    let changes = events.filter_map(move |event| {
        let mut whole = true;
        match event {
            Ok(watcher::Event::Init) => (objects, whole) = (BTreeMap::new(), false),
            Ok(watcher::Event::InitApply(object)) => {
                objects.insert(object.name_any(), object);
                whole = false;
            }
            Ok(watcher::Event::InitDone) => listed = true,
            Ok(watcher::Event::Apply(object)) => drop(objects.insert(object.name_any(), object)),
            Ok(watcher::Event::Delete(object)) => drop(objects.remove(&object.name_any())),
            Err(error) => {
                let error = Error::retry(format!("cannot watch {}: {error}", K::plural(&())));
                tracing::warn!(%error, "plugin discovery is retrying");
                return future::ready((!listed).then_some(Err(error)));
            }
        }
        future::ready(whole.then(|| Ok(objects.values().cloned().collect())))
    });
    changes.boxed()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(annotations: Value) -> Result<Offer, Error> {
        let service = json!({
            "metadata": {"name": "backup", "namespace": "db", "annotations": annotations},
            "spec": {"ports": [{"name": "metrics", "port": 80}, {"name": "grpc", "port": 9443}]},
        });
        Offer::read(&serde_json::from_value(service).unwrap())
    }

    #[test]
    fn a_service_is_dialled_by_its_dns_name() {
        for port in ["grpc", "9443"] {
            let offer = read(json!({PORT_ANNOTATION: port, SECRET_ANNOTATION: "client"})).unwrap();
            assert_eq!(offer.address, "backup.db.svc:9443");
            assert_eq!(offer.server_name, "backup.db.svc");
        }
    }

    #[test]
    fn a_bad_annotation_is_named() {
        for (annotations, culprit) in [
            (json!({SECRET_ANNOTATION: "client"}), PORT_ANNOTATION),
            (
                json!({SECRET_ANNOTATION: "client", PORT_ANNOTATION: "1"}),
                PORT_ANNOTATION,
            ),
            (json!({PORT_ANNOTATION: "grpc"}), SECRET_ANNOTATION),
            (
                json!({PORT_ANNOTATION: "grpc", SECRET_ANNOTATION: "a,type=b"}),
                SECRET_ANNOTATION,
            ),
        ] {
            let error = read(annotations).unwrap_err();
            assert!(error.message().contains(culprit), "{error}");
        }
    }
}
