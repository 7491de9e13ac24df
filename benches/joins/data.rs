//! A made-up cluster, as plain structs and as the objects that they stand for.

use celpack::object::{Object, Projection};
use serde_json::{Value, json};

pub(crate) const PODS_PER_SERVICE: usize = 10;
const PODS_PER_NODE: usize = 50;

#[derive(Default)]
pub(crate) struct Data {
    pub(crate) services: Vec<Service>,
    pub(crate) slices: Vec<Slice>,
    pub(crate) pods: Vec<Pod>,
    pub(crate) replica_sets: Vec<Meta>,
    pub(crate) deployments: Vec<Deployment>,
    pub(crate) nodes: Vec<Meta>,
}

pub(crate) type Labels = Vec<(String, String)>;

#[derive(Clone, Default)]
pub(crate) struct Meta {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) uid: String,
    pub(crate) labels: Labels,
    /// The owner's name and uid.
    pub(crate) owner: (String, String),
}

pub(crate) struct Service {
    pub(crate) meta: Meta,
    pub(crate) selector: Labels,
}

pub(crate) struct Slice {
    pub(crate) meta: Meta,
    pub(crate) ready: Vec<bool>,
}

pub(crate) struct Pod {
    pub(crate) meta: Meta,
    pub(crate) node: String,
    pub(crate) phase: &'static str,
}

pub(crate) struct Deployment {
    pub(crate) meta: Meta,
    pub(crate) is_paused: bool,
}

impl Data {
    /// Each Service has a slice, a Deployment, a ReplicaSet and ten Pods. A few of each kind
    /// are at fault.
    pub(crate) fn new(services: usize, namespaces: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let nodes = (0..services * PODS_PER_SERVICE / PODS_PER_NODE)
            .map(|node| Meta {
                name: format!("node-{node}"),
                ..Meta::default()
            })
            .collect();
        let mut data = Self {
            nodes,
            ..Self::default()
        };
        for app in 0..services {
            data.add_app(&format!("app-{app}"), app % namespaces, &mut random);
        }
        data
    }

    fn add_app(&mut self, app: &str, team: usize, random: &mut fastrand::Rng) {
        let label = |key: &str, value: &str| (key.to_owned(), value.to_owned());
        // Every Pod has the first label, so only the second narrows a search.
        let selector = vec![label("app.io/component", "web"), label("app.io/name", app)];
        let meta = |name: String, labels: Labels, owner: Option<&Meta>| Meta {
            namespace: format!("team-{team}"),
            uid: format!("uid-{name}"),
            name,
            labels,
            owner: owner.map_or_else(Default::default, |it| (it.name.clone(), it.uid.clone())),
        };

        let deployment = meta(app.to_owned(), selector.clone(), None);
        let replica_set = meta(format!("{app}-5d9c7"), selector.clone(), Some(&deployment));
        for pod in 0..PODS_PER_SERVICE {
            let labels = [&selector[..], &[label("pod-template-hash", "5d9c7")]].concat();
            self.pods.push(Pod {
                meta: meta(format!("{app}-5d9c7-{pod}"), labels, Some(&replica_set)),
                node: random.choice(&self.nodes).unwrap().name.clone(),
                phase: ["Running", "Pending"][usize::from(random.u32(..1000) == 0)],
            });
        }
        let served = vec![label("kubernetes.io/service-name", app)];
        self.slices.push(Slice {
            meta: meta(format!("{app}-x7k2p"), served, None),
            ready: Vec::from_iter((0..PODS_PER_SERVICE).map(|_| random.u32(..1000) != 0)),
        });
        self.services.push(Service {
            meta: deployment.clone(),
            selector,
        });
        self.replica_sets.push(replica_set);
        self.deployments.push(Deployment {
            meta: deployment,
            is_paused: random.u32(..100) == 0,
        });
    }

    pub(crate) fn objects(&self, kind: &str, projection: &Projection) -> Vec<Object> {
        let object = |api_version: &str, meta: &Meta, owner_kind: &str, mut body: Value| {
            (body["apiVersion"], body["kind"]) = (api_version.into(), kind.into());
            body["metadata"] = meta.to_json(owner_kind);
            projection.object_from_value(&body).unwrap()
        };
        match kind {
            "Service" => Vec::from_iter(self.services.iter().map(|it| {
                let body = json!({"spec": {"selector": map(&it.selector)}});
                object("v1", &it.meta, "", body)
            })),
            "EndpointSlice" => Vec::from_iter(self.slices.iter().map(|it| {
                let endpoint = |ready| json!({"conditions": {"ready": ready}});
                let body = json!({"endpoints": Vec::from_iter(it.ready.iter().map(endpoint))});
                object("discovery.k8s.io/v1", &it.meta, "", body)
            })),
            "Pod" => Vec::from_iter(self.pods.iter().map(|it| {
                let body = json!({"spec": {"nodeName": it.node}, "status": {"phase": it.phase}});
                object("v1", &it.meta, "ReplicaSet", body)
            })),
            "ReplicaSet" => (self.replica_sets.iter())
                .map(|it| object("apps/v1", it, "Deployment", json!({})))
                .collect(),
            "Deployment" => Vec::from_iter(self.deployments.iter().map(|it| {
                let body = json!({"spec": {"paused": it.is_paused}});
                object("apps/v1", &it.meta, "", body)
            })),
            "Node" => Vec::from_iter(self.nodes.iter().map(|it| object("v1", it, "", json!({})))),
            _ => panic!("there is no {kind}"),
        }
    }
}

impl Meta {
    fn to_json(&self, owner_kind: &str) -> Value {
        let (name, uid) = &self.owner;
        let owner = json!([{
            "apiVersion": "apps/v1", "kind": owner_kind, "name": name, "uid": uid, "controller": true,
        }]);
        json!({
            "namespace": self.namespace, "name": self.name, "uid": self.uid,
            "labels": map(&self.labels),
            "ownerReferences": (!name.is_empty()).then_some(owner),
        })
    }
}

fn map(labels: &Labels) -> Value {
    labels.iter().cloned().collect()
}
