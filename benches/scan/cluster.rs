//! A cluster whose objects refer to each other, so that rules follow queries and links.
//!
//! Each app has a Deployment, a ReplicaSet, a ConfigMap, a claim, a Service, its Pods and an
//! EndpointSlice. The objects have little beyond what rules read, so a scan can skip almost nothing.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::data::{address, suffix, uid};

pub(crate) const REPLICAS: usize = 10;
const PODS_PER_NODE: usize = 30;
const NAMESPACES: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    Healthy,
    /// Every third node is gone. Its Pods are terminating, and each has an Event.
    ThirdLost,
}

pub(crate) fn cluster(pods: usize, state: State) -> impl Iterator<Item = Value> {
    let mut maker = Maker {
        random: Rng::with_seed(1),
        nodes: (pods / PODS_PER_NODE).max(3),
        state,
    };
    let nodes = Vec::from_iter((0..maker.nodes).map(|number| maker.node(number)));
    let apps = (0..pods / REPLICAS).flat_map(move |number| maker.app(number));
    nodes.into_iter().chain(apps)
}

struct Maker {
    random: Rng,
    nodes: usize,
    state: State,
}

impl Maker {
    fn node(&mut self, number: usize) -> Value {
        let ready = if self.is_lost(number) {
            self.condition("Ready", "Unknown", "NodeStatusUnknown")
        } else {
            self.condition("Ready", "True", "")
        };
        let status = json!({"status": {"conditions": [ready]}});
        self.object("v1", "Node", None, &format!("node-{number}"), status)
    }

    fn app(&mut self, number: usize) -> Vec<Value> {
        let (name, namespace) = (
            &format!("app-{number}"),
            &format!("ns-{}", number % NAMESPACES),
        );
        let at = Some(namespace.as_str());
        let labels = json!({"app": name});
        let containers = json!([{
            "name": "app", "image": format!("r.example/{name}:1"),
            "ports": [{"name": "http", "containerPort": 80}],
            "envFrom": [{"configMapRef": {"name": name}}],
            "resources": {"limits": {"memory": "256Mi"}},
        }]);
        let spec = json!({
            "replicas": REPLICAS, "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
        });
        let status = json!({
            "observedGeneration": 1, "replicas": REPLICAS, "updatedReplicas": REPLICAS,
            "conditions": [self.condition("Available", "True", "")],
        });
        let body = json!({"metadata": {"labels": labels}, "spec": spec, "status": status});
        let deployment = self.object("apps/v1", "Deployment", at, name, body);
        let body = json!({"metadata": owned_by(&deployment), "spec": spec});
        let set = self.object("apps/v1", "ReplicaSet", at, &format!("{name}-rs"), body);

        let claim = json!({"spec": {"storageClassName": "std"}, "status": {"phase": "Bound"}});
        let ports = json!([{"port": 80, "targetPort": "http"}]);
        let service = json!({"spec": {"selector": labels, "ports": ports}});
        let mut objects = vec![
            deployment,
            set.clone(),
            self.object("v1", "ConfigMap", at, name, json!({"data": {"a": "b"}})),
            self.object("v1", "PersistentVolumeClaim", at, name, claim),
            self.object("v1", "Service", at, name, service),
        ];

        let mut endpoints = Vec::new();
        for replica in 0..REPLICAS {
            let node = (number * REPLICAS + replica) % self.nodes;
            let (pod, is_lost) = (self.pod(&set, node), self.is_lost(node));
            let event = is_lost.then(|| self.event(&pod));
            objects.extend([pod].into_iter().chain(event));
            let addresses = [address(&mut self.random)];
            endpoints.push(json!({"addresses": addresses, "conditions": {"ready": !is_lost}}));
        }
        let slice = json!({
            "metadata": {"labels": {"kubernetes.io/service-name": name}},
            "addressType": "IPv4", "endpoints": endpoints, "ports": [{"name": "", "port": 80}],
        });
        objects.push(self.object("discovery.k8s.io/v1", "EndpointSlice", at, name, slice));
        objects
    }

    fn pod(&mut self, set: &Value, node: usize) -> Value {
        let containers = &set["spec"]["template"]["spec"]["containers"];
        let ready = if self.is_lost(node) { "False" } else { "True" };
        let mut body = json!({
            "metadata": owned_by(set),
            "spec": {"containers": containers, "nodeName": format!("node-{node}")},
            "status": {
                "phase": "Running",
                "conditions": [self.condition("PodScheduled", "True", ""), self.condition("Ready", ready, "")],
                "containerStatuses": [{
                    "name": "app", "image": containers[0]["image"], "imageID": "x", "ready": true,
                    "restartCount": 0, "state": {"running": {"startedAt": self.time()}},
                }],
            },
        });
        if self.is_lost(node) {
            body["metadata"]["deletionTimestamp"] = self.time().into();
        }
        let [namespace, stem] = ["namespace", "name"].map(|key| set["metadata"][key].as_str());
        let name = format!("{}-{}", stem.unwrap(), suffix(&mut self.random));
        self.object("v1", "Pod", namespace, &name, body)
    }

    fn event(&mut self, pod: &Value) -> Value {
        let [namespace, name] = ["namespace", "name"].map(|key| pod["metadata"][key].as_str());
        let body = json!({
            "involvedObject": {"kind": "Pod", "namespace": namespace, "name": name},
            "type": "Warning", "reason": "BackOff", "lastTimestamp": self.time(),
            "message": "Back-off restarting failed container",
        });
        let name = format!("{}.1", name.unwrap());
        self.object("v1", "Event", namespace, &name, body)
    }

    fn object(
        &mut self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
        mut body: Value,
    ) -> Value {
        (body["apiVersion"], body["kind"]) = (api_version.into(), kind.into());
        let metadata = &mut body["metadata"];
        metadata["name"] = name.into();
        metadata["uid"] = uid(&mut self.random).into();
        metadata["creationTimestamp"] = self.time().into();
        metadata["generation"] = 1.into();
        if let Some(namespace) = namespace {
            metadata["namespace"] = namespace.into();
        }
        body
    }

    fn condition(&mut self, kind: &str, status: &str, reason: &str) -> Value {
        let time = self.time();
        json!({"type": kind, "status": status, "reason": reason, "message": "", "lastTransitionTime": time})
    }

    /// Long enough ago for every `for` to have run out.
    fn time(&mut self) -> String {
        let [hour, minute, second] = [20, 60, 60].map(|end| self.random.u8(..end));
        format!("2025-12-31T{hour:02}:{minute:02}:{second:02}Z")
    }

    fn is_lost(&self, node: usize) -> bool {
        self.state == State::ThirdLost && node.is_multiple_of(3)
    }
}

/// The metadata that an object takes from its controller.
fn owned_by(owner: &Value) -> Value {
    let metadata = &owner["metadata"];
    json!({"labels": metadata["labels"], "ownerReferences": [{
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": true,
        "name": metadata["name"], "uid": metadata["uid"],
    }]})
}
