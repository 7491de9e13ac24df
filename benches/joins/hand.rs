//! The peer: the same joins, written by hand over plain structs and hash maps.
//!
//! Each gives the names of the objects at fault.

use std::collections::HashMap;

use crate::data::{Data, Meta, Pod, Service};

pub(crate) fn services(data: &Data) -> Vec<&str> {
    let mut ready = HashMap::<_, usize>::new();
    for slice in &data.slices {
        let mut labels = slice.meta.labels.iter();
        if let Some((_, service)) = labels.find(|(key, _)| key == "kubernetes.io/service-name") {
            *ready.entry((&slice.meta.namespace, service)).or_default() +=
                slice.ready.iter().filter(|ready| **ready).count();
        }
    }
    let mut labelled = HashMap::<_, Vec<&Pod>>::new();
    for pod in &data.pods {
        for label in &pod.meta.labels {
            let pods = labelled.entry((&pod.meta.namespace, label));
            pods.or_default().push(pod);
        }
    }

    let is_short = |Service { meta, selector }: &&Service| {
        let having = |label| labelled.get(&(&meta.namespace, label));
        let fewest = (selector.iter().map(having)).min_by_key(|pods| pods.map_or(0, Vec::len));
        let running = fewest.flatten().into_iter().flatten().filter(|pod| {
            pod.phase == "Running" && selector.iter().all(|it| pod.meta.labels.contains(it))
        });
        *ready.get(&(&meta.namespace, &meta.name)).unwrap_or(&0) < running.count()
    };
    let short = data.services.iter().filter(is_short);
    short.map(|service| &*service.meta.name).collect()
}

pub(crate) fn nodes(data: &Data) -> Vec<&str> {
    let mut placed = HashMap::<_, Vec<&Pod>>::new();
    for pod in &data.pods {
        placed.entry(&pod.node).or_default().push(pod);
    }
    let is_stuck = |node: &&Meta| {
        let mut pods = placed.get(&node.name).into_iter().flatten();
        pods.any(|pod| pod.phase == "Pending")
    };
    let stuck = data.nodes.iter().filter(is_stuck);
    stuck.map(|node| &*node.name).collect()
}

pub(crate) fn owners(data: &Data) -> Vec<&str> {
    let replica_sets: HashMap<_, _> = (data.replica_sets.iter())
        .map(|it| ((&it.namespace, &it.name), it))
        .collect();
    let deployments: HashMap<_, _> = (data.deployments.iter())
        .map(|it| ((&it.meta.namespace, &it.meta.name), it))
        .collect();
    let is_paused = |pod: &Meta| {
        let set = replica_sets.get(&(&pod.namespace, &pod.owner.0))?;
        let deployment = deployments.get(&(&pod.namespace, &set.owner.0))?;
        Some(set.uid == pod.owner.1 && deployment.meta.uid == set.owner.1 && deployment.is_paused)
    };
    let pods = data.pods.iter().map(|pod| &pod.meta);
    let paused = pods.filter(|pod| is_paused(pod) == Some(true));
    paused.map(|pod| &*pod.name).collect()
}
