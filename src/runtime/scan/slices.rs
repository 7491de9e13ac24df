//! Stands in for the EndpointSlices that most dumps lack, so that rules can judge Services.
//!
//! The catalog keeps the fields that are read here whenever a rule asks for slices.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use crate::engine::catalog::Catalog;
use crate::engine::query::{Answer, ObjectsRequest, Reader, Resource, Snapshot};
use crate::language::object::{Item, Object};

pub(super) const API_VERSION: &str = "discovery.k8s.io/v1";
pub(super) const KIND: &str = "EndpointSlice";

/// Of one Service's Pods, this many that are ready are listed, and as many that are not.
const MAX_ENDPOINTS: usize = 100;

/// The slices that the cluster would have had, unless `snapshot` has its own or cannot tell.
///
/// `snapshot` must not be complete yet, since that would hide which kinds it holds.
pub(super) async fn derive(
    catalog: &Catalog,
    snapshot: &Snapshot,
    is_complete: bool,
) -> Option<Vec<Object>> {
    let all = async |api_version, kind| {
        let request = ObjectsRequest {
            resource: Resource::new(api_version, kind),
            namespace: None,
            projection: catalog.projection().clone(),
        };
        match snapshot.objects(&request).await {
            Answer::Found(objects) => Some(objects),
            _ => None,
        }
    };
    let is_asked_for = catalog
        .queried()
        .iter()
        .any(|it| it.matches(API_VERSION, KIND));
    if !is_asked_for || all(API_VERSION, KIND).await.is_some() {
        return None;
    }
    let services = all("v1", "Service").await?;
    let endpoints = all("v1", "Endpoints").await.unwrap_or_default();
    let pods = all("v1", "Pod").await.unwrap_or_default();

    let mirrored: HashSet<_> = endpoints
        .iter()
        .map(|it| (it.namespace(), it.name()))
        .collect();
    let (unselective, selective): (Vec<_>, Vec<_>) = services
        .iter()
        .filter(|it| !mirrored.contains(&(it.namespace(), it.name())))
        .partition(|service| selector(service).next().is_none());
    // A chart's manifests have Services too, and may have a Pod that tests them.
    let has_live_pods = pods
        .iter()
        .any(|pod| text(pod.root(), &["status", "phase"]).is_some());
    let has_all_endpoints = !endpoints.is_empty() && selective.is_empty();
    if !(has_live_pods || has_all_endpoints || is_complete && !endpoints.is_empty()) {
        return None;
    }

    let mut slices: Vec<_> = endpoints.iter().flat_map(from_endpoints).collect();
    if !selective.is_empty() {
        let pods = Pods::new(&pods);
        slices.extend(selective.iter().flat_map(|service| pods.slices_of(service)));
    }
    if endpoints.is_empty() {
        slices.extend(unselective.into_iter().filter_map(presumed));
    }
    let answer = |slice| catalog.as_answer(&catalog.projection().object_from_value(slice).ok()?);
    Some(slices.iter().filter_map(answer).collect())
}

fn from_endpoints(endpoints: &Object) -> impl Iterator<Item = Value> {
    let subsets = list(endpoints.root(), &["subsets"]).enumerate();
    subsets.map(|(number, subset)| {
        let mut listed = Vec::new();
        for (key, is_ready) in [("addresses", true), ("notReadyAddresses", false)] {
            listed.extend(list(subset, &[key]).map(|address| {
                json!({
                    "addresses": Vec::from_iter(address.at(&["ip"])),
                    "conditions": {"ready": is_ready, "serving": is_ready, "terminating": false},
                    "nodeName": address.at(&["nodeName"]),
                    "targetRef": address.at(&["targetRef"]),
                })
            }));
        }
        slice(endpoints, number, json!(subset.at(&["ports"])), listed)
    })
}

/// Somebody else gives endpoints to a Service with no selector, and Pods do not show whether they have.
fn presumed(service: &Object) -> Option<Value> {
    if text(service.root(), &["spec", "type"]) == Some("ExternalName") {
        return None;
    }
    let ports = json!(service.root().at(&["spec", "ports"]));
    Some(slice(service, 0, ports, vec![json!({"addresses": []})]))
}

fn slice(of: &Object, number: usize, ports: Value, endpoints: Vec<Value>) -> Value {
    json!({
        "apiVersion": API_VERSION,
        "kind": KIND,
        "metadata": {
            "name": format!("{}-derived-{number}", of.name()),
            "namespace": of.namespace(),
            "labels": {"kubernetes.io/service-name": of.name()},
        },
        "addressType": "IPv4",
        "ports": ports,
        "endpoints": endpoints,
    })
}

/// The Pods that can be endpoints, by namespace and label.
struct Pods<'p>(HashMap<(Option<&'p str>, &'p str, &'p str), Vec<&'p Object>>);

impl<'p> Pods<'p> {
    fn new(pods: &'p [Object]) -> Self {
        let mut index = HashMap::<_, Vec<_>>::default();
        for pod in pods {
            let has_ended = matches!(
                text(pod.root(), &["status", "phase"]),
                Some("Succeeded" | "Failed")
            );
            let has_address = pod.root().at(&["status", "podIP"]).is_some() || is_ready(pod);
            if has_address && !has_ended {
                for (key, value) in labels(pod, &["metadata", "labels"]) {
                    index
                        .entry((pod.namespace(), key, value))
                        .or_default()
                        .push(pod);
                }
            }
        }
        Self(index)
    }

    fn selected_by(&self, service: &'p Object) -> impl Iterator<Item = &'p Object> {
        let with_label = |(key, value)| self.0.get(&(service.namespace(), key, value));
        let candidates =
            selector(service).map(|label| with_label(label).map_or(&[][..], Vec::as_slice));
        let fewest = candidates.min_by_key(|pods| pods.len()).unwrap_or_default();
        fewest.iter().copied().filter(|pod| {
            let label = |key| text(pod.root(), &["metadata", "labels", key]);
            selector(service).all(|(key, value)| label(key) == Some(value))
        })
    }

    /// As the controller does it: one slice for each set of ports that the Pods resolve to.
    fn slices_of(&self, service: &'p Object) -> Vec<Value> {
        let takes_unready =
            service.root().at(&["spec", "publishNotReadyAddresses"]) == Some(Item::Bool(true));
        let mut by_ports = BTreeMap::<_, Vec<_>>::new();
        let (mut ready, mut unready) = (0, 0);
        for pod in self.selected_by(service) {
            let is_terminating = pod.root().at(&["metadata", "deletionTimestamp"]).is_some();
            let takes_traffic = takes_unready || is_ready(pod) && !is_terminating;
            let count = if takes_traffic {
                &mut ready
            } else {
                &mut unready
            };
            *count += 1;
            if *count > MAX_ENDPOINTS {
                continue;
            }
            by_ports.entry(ports(service, pod)).or_default().push(json!({
                "addresses": Vec::from_iter(pod.root().at(&["status", "podIP"])),
                "conditions": {"ready": takes_traffic, "serving": is_ready(pod), "terminating": is_terminating},
                "nodeName": pod.root().at(&["spec", "nodeName"]),
                "targetRef": {"kind": "Pod", "namespace": pod.namespace(), "name": pod.name(), "uid": pod.uid()},
            }));
        }
        let slices = by_ports.into_iter().enumerate().map(|(number, (ports, endpoints))| {
            let port = |(name, protocol, port)| json!({"name": name, "protocol": protocol, "port": port});
            slice(service, number, ports.into_iter().map(port).collect(), endpoints)
        });
        slices.collect()
    }
}

/// The name, protocol and number of each of the Service's ports that `pod` has.
fn ports<'s>(service: &'s Object, pod: &Object) -> BTreeSet<(&'s str, &'s str, i64)> {
    let named = |name| {
        let containers =
            ["containers", "initContainers"].map(|key| list(pod.root(), &["spec", key]));
        let mut ports = containers
            .into_iter()
            .flatten()
            .flat_map(|it| list(it, &["ports"]));
        ports
            .find(|port| text(*port, &["name"]) == Some(name))?
            .at(&["containerPort"])
    };
    let resolve = |port: Item<'s>| {
        let target = port.at(&["targetPort"]).or(port.at(&["port"]))?;
        let number = match target.as_str() {
            Some(name) => named(name)?.as_i64()?,
            None => target.as_i64()?,
        };
        let protocol = text(port, &["protocol"]).unwrap_or("TCP");
        Some((text(port, &["name"]).unwrap_or_default(), protocol, number))
    };
    list(service.root(), &["spec", "ports"])
        .filter_map(resolve)
        .collect()
}

fn is_ready(pod: &Object) -> bool {
    list(pod.root(), &["status", "conditions"])
        .any(|it| text(it, &["type"]) == Some("Ready") && text(it, &["status"]) == Some("True"))
}

fn selector(service: &Object) -> impl Iterator<Item = (&str, &str)> {
    labels(service, &["spec", "selector"])
}

fn labels<'o>(
    object: &'o Object,
    path: &[&str],
) -> impl Iterator<Item = (&'o str, &'o str)> + use<'o> {
    let entries = object.root().at(path).into_iter().flat_map(Item::entries);
    entries.map(|(key, value)| (key, value.as_str().unwrap_or_default()))
}

fn text<'o>(item: Item<'o>, path: &[&str]) -> Option<&'o str> {
    item.at(path)?.as_str()
}

fn list<'o>(item: Item<'o>, path: &[&str]) -> impl Iterator<Item = Item<'o>> + use<'o> {
    item.at(path).into_iter().flat_map(Item::elements)
}
