//! Finds enabled plugins among labelled Services, and keeps their certificates current.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use futures_util::future::{self, BoxFuture};
use futures_util::stream;
use futures_util::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::{Secret, Service};
use kube::runtime::watcher;
use kube::{Api, ResourceExt};

use super::endpoint::{Endpoint, Tls};
use super::host::Host;
use super::mirror::mirror;
use super::roles::client_secret;
use super::routes::{Routes, Search};
use crate::Error;
use crate::load::config::plugins::Plugins;

const NAME_LABEL: &str = "celpack.dev/plugin";
const PORT_ANNOTATION: &str = "celpack.dev/plugin-port";
const SECRET_ANNOTATION: &str = "celpack.dev/plugin-client-secret";
const SERVER_NAME_ANNOTATION: &str = "celpack.dev/plugin-server-name";

impl Host {
    /// Watches the admin's namespaces, and keeps each enabled plugin connected to the Service that
    /// offers it, with the current contents of that Service's Secret. It follows the config.
    ///
    /// It never ends, so spawn it. While the API server is away, plugins stay as they were.
    /// [`Plugin::probe`](super::Plugin::probe) tells why a plugin is not in use.
    pub async fn discover(self, client: kube::Client) -> Infallible {
        let (routes, client, mut handle) = (&*self.routes, &client, self.handle.clone());
        let mut running = BTreeMap::new();
        loop {
            let searches = searches(handle.snapshot().config().plugins());
            routes.keep_discovered(&searches);
            running.retain(|search, _| searches.contains(search));
            for search in searches {
                running.entry(search.clone()).or_insert_with(|| {
                    let following = async move { follow_services(&search, routes, client).await };
                    following.then(|()| future::pending::<()>()).boxed()
                });
            }
            let follow = future::join_all(running.values_mut()).then(|_| future::pending());
            tokio::select! {
                Some(_) = handle.changed() => {}
                never = follow => return never,
            }
        }
    }
}

fn searches(config: &Plugins) -> BTreeSet<Search> {
    // The names would go into selectors and URLs.
    if config.check().is_err() {
        return BTreeSet::new();
    }
    let enabled = config.enabled.iter();
    enabled.map(|plugin| Search::new(config, plugin)).collect()
}

async fn follow_services(search: &Search, routes: &Routes, client: &kube::Client) {
    if search.namespaces.is_empty() {
        return routes.lost(search, unoffered());
    }
    let labelled = watcher::Config::default().labels(&format!("{NAME_LABEL}={}", search.name));
    let mut changes = stream::select_all(search.namespaces.iter().map(|namespace| {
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
        if namespaces.len() < search.namespaces.len() {
            continue;
        }
        let offer = Offer::sole(&search.name, namespaces.values());
        if current.as_ref() != Some(&offer) {
            secret = match &offer {
                Ok(offer) => offer.clone().follow_secret(search, routes, client).boxed(),
                Err(error) => {
                    routes.lost(search, error.clone());
                    future::pending().boxed()
                }
            };
            current = Some(offer);
        }
    }
}

fn unoffered() -> Error {
    Error::retry("no Service offers it").with_hint(format!(
        "label its Service with `{NAME_LABEL}`, in one of `plugins.namespaces`"
    ))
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
        plugin: &str,
        namespaces: impl Iterator<Item = &'a Result<Vec<Service>, Error>>,
    ) -> Result<Self, Error> {
        let mut services = Vec::new();
        for listed in namespaces {
            services.extend(listed.as_ref().map_err(Error::clone)?);
        }
        let name =
            |it: &Service| format!("{}/{}", it.namespace().unwrap_or_default(), it.name_any());
        match services[..] {
            [] => Err(unoffered()),
            [service] => Self::read(plugin, service)
                .map_err(|error| error.context(format_args!("the Service {}", name(service)))),
            [first, second, ..] => Err(Error::invalid(format!(
                "both the Services {} and {} offer it",
                name(first),
                name(second)
            ))),
        }
    }

    fn read(plugin: &str, service: &Service) -> Result<Self, Error> {
        let annotation = |key| service.annotations().get(key);
        let spec = service.spec.clone().unwrap_or_default();

        let ports = spec.ports.unwrap_or_default();
        let port = match (annotation(PORT_ANNOTATION), &ports[..]) {
            (None, [only]) => only,
            (None, _) => {
                let message = format!("it needs the annotation `{PORT_ANNOTATION}`");
                return Err(Error::invalid(message));
            }
            (Some(wanted), ports) => ports
                .iter()
                .find(|it| it.name.as_ref() == Some(wanted) || it.port.to_string() == *wanted)
                .ok_or_else(|| {
                    Error::invalid(format!("`{PORT_ANNOTATION}` names none of its ports"))
                })?,
        };

        let secret =
            annotation(SECRET_ANNOTATION).map_or_else(|| client_secret(plugin), Clone::clone);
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
            secret,
        })
    }

    /// Watches the one Secret by name, so that a Role can grant it and no other.
    async fn follow_secret(self, search: &Search, routes: &Routes, client: &kube::Client) {
        let named = watcher::Config::default().fields(&format!("metadata.name={}", self.secret));
        let mut changes = mirror(Api::namespaced(client.clone(), &self.namespace), named);
        while let Some(secrets) = changes.next().await {
            let connected = secrets.and_then(|secrets: Vec<Secret>| {
                let secret = secrets
                    .first()
                    .ok_or_else(|| Error::retry("it does not exist"))?;
                let address = search.address.as_ref().unwrap_or(&self.address);
                routes.found(search, Endpoint::new(address, self.tls(secret)?)?)
            });
            if let Err(error) = connected {
                let context = format!("the Secret {}/{}", self.namespace, self.secret);
                routes.lost(search, error.context(context));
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(annotations: Value) -> Result<Offer, Error> {
        let service = json!({
            "metadata": {"name": "backup", "namespace": "db", "annotations": annotations},
            "spec": {"ports": [{"name": "metrics", "port": 80}, {"name": "grpc", "port": 9443}]},
        });
        Offer::read("clickhouse", &serde_json::from_value(service).unwrap())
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
    fn the_secret_is_named_after_the_plugin_unless_the_service_says_otherwise() {
        let usual = read(json!({PORT_ANNOTATION: "grpc"})).unwrap();
        assert_eq!(usual.secret, "clickhouse-plugin-client");
        let own = read(json!({PORT_ANNOTATION: "grpc", SECRET_ANNOTATION: "own"})).unwrap();
        assert_eq!(own.secret, "own");
    }

    #[test]
    fn a_bad_annotation_is_named() {
        for (annotations, culprit) in [
            (json!({SECRET_ANNOTATION: "client"}), PORT_ANNOTATION),
            (
                json!({SECRET_ANNOTATION: "client", PORT_ANNOTATION: "1"}),
                PORT_ANNOTATION,
            ),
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
