//! Map keys. Those that Kubernetes objects commonly have are numbered, so that they take no space
//! and compare as integers. The numbers depend on no catalog, so any object suits any program.

use std::borrow::Cow;

/// A key prepared for looking up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    number: Option<u32>,
    text: Cow<'static, str>,
}

/// What names an object and its owners. Every query reads some of these.
impl Key {
    pub(crate) const API_VERSION: &Self = &Self::fixed("apiVersion");
    pub(crate) const CONTROLLER: &Self = &Self::fixed("controller");
    pub(crate) const GENERATION: &Self = &Self::fixed("generation");
    pub(crate) const INVOLVED_OBJECT: &Self = &Self::fixed("involvedObject");
    pub(crate) const KIND: &Self = &Self::fixed("kind");
    pub(crate) const LABELS: &Self = &Self::fixed("labels");
    pub(crate) const METADATA: &Self = &Self::fixed("metadata");
    pub(crate) const NAME: &Self = &Self::fixed("name");
    pub(crate) const NAMESPACE: &Self = &Self::fixed("namespace");
    pub(crate) const OWNER_REFERENCES: &Self = &Self::fixed("ownerReferences");
    pub(crate) const UID: &Self = &Self::fixed("uid");
}

impl Key {
    pub(crate) fn new(text: &str) -> Self {
        let number = number(text.as_bytes());
        let text = match number.and_then(common) {
            Some(common) => Cow::Borrowed(common),
            None => Cow::Owned(text.to_owned()),
        };
        Self { number, text }
    }

    /// A key for a constant: `const SPEC: &Key = &Key::fixed("spec")`.
    pub(crate) const fn fixed(text: &'static str) -> Self {
        Self {
            number: number(text.as_bytes()),
            text: Cow::Borrowed(text),
        }
    }

    #[inline]
    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn is_common(&self) -> bool {
        self.number.is_some()
    }

    #[inline]
    pub(super) fn number(&self) -> Option<u32> {
        self.number
    }
}

/// The text of a numbered key.
#[inline]
pub(super) fn common(number: u32) -> Option<&'static str> {
    COMMON.get(number as usize).copied()
}

/// The number of a common key. Numbers are in the order of the keys' text.
#[expect(
    clippy::indexing_slicing,
    reason = "`get` is not const; all indexes are in range"
)]
pub(super) const fn number(text: &[u8]) -> Option<u32> {
    let mut slot = home(text);
    while let Some(number) = SLOTS[slot] {
        if same(COMMON[number as usize].as_bytes(), text) {
            return Some(number as u32);
        }
        slot = (slot + 1) % SLOT_COUNT;
    }
    None
}

const SLOT_COUNT: usize = 2048;

/// An open-addressed table of the numbers of [`COMMON`].
#[expect(clippy::indexing_slicing, reason = "evaluated by the compiler")]
static SLOTS: [Option<u8>; SLOT_COUNT] = {
    assert!(COMMON.len() <= 256);
    let mut slots = [None; SLOT_COUNT];
    let mut number = 0;
    while number < COMMON.len() {
        let mut slot = home(COMMON[number].as_bytes());
        while slots[slot].is_some() {
            slot = (slot + 1) % SLOT_COUNT;
        }
        slots[slot] = Some(number as u8);
        number += 1;
    }
    slots
};

#[inline(always)]
pub(super) const fn home(text: &[u8]) -> usize {
    match *text {
        [first, .., last] => {
            (text.len() % 64 * 961 + first as usize * 31 + last as usize) % SLOT_COUNT
        }
        _ => 0,
    }
}

/// `==`, which slices do not yet have in a `const fn`.
const fn same(mut a: &[u8], mut b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b) {
        if *x != *y {
            return false;
        }
        (a, b) = (a_rest, b_rest);
    }
    true
}

/// Sorted. Any other key works as well, at the cost of storing and comparing its text.
#[rustfmt::skip]
static COMMON: &[&str] = &[
    "accessModes", "active", "activeDeadlineSeconds", "address", "addresses", "affinity",
    "allocatable", "allowPrivilegeEscalation", "annotations", "apiGroup", "apiVersion", "app",
    "app.kubernetes.io/component", "app.kubernetes.io/instance", "app.kubernetes.io/managed-by",
    "app.kubernetes.io/name", "app.kubernetes.io/part-of", "app.kubernetes.io/version", "args",
    "availableReplicas", "backoffLimit", "binaryData", "blockOwnerDeletion", "capabilities",
    "capacity",
    "claimName", "clusterIP", "command", "completionTime", "completions", "conditions", "configMap",
    "configMapKeyRef", "containerID", "containerPort", "containerStatuses", "containers",
    "controller", "controller-revision-hash", "count", "cpu", "creationTimestamp", "currentMetrics",
    "currentNumberScheduled", "currentReplicas", "currentRevision", "data", "defaultMode",
    "deletionGracePeriodSeconds", "deletionTimestamp", "desiredNumberScheduled", "desiredReplicas",
    "dnsPolicy", "effect", "emptyDir", "enableServiceLinks", "endpoints", "env", "envFrom",
    "ephemeral-storage", "ephemeralContainers", "eventTime", "exitCode", "failed",
    "failureThreshold", "fieldPath", "fieldRef", "fieldsType", "fieldsV1", "finalizers",
    "finishedAt", "firstTimestamp", "generateName", "generation", "group", "host", "hostIP",
    "hostNetwork", "hostPath", "httpGet", "image", "imageID", "imagePullPolicy", "imagePullSecrets",
    "ingress", "initContainerStatuses", "initContainers", "initialDelaySeconds", "involvedObject",
    "ip", "items", "jobTemplate", "key", "kind", "labels", "lastProbeTime", "lastScheduleTime",
    "lastState", "lastTimestamp", "lastTransitionTime", "lastUpdateTime", "limits", "livenessProbe",
    "loadBalancer", "managedFields", "manager", "matchExpressions", "matchLabels", "maxReplicas",
    "maxSurge", "maxUnavailable", "memory", "message", "metadata", "metrics", "minReplicas",
    "mountPath", "name", "namespace", "nodeName", "nodeSelector", "note", "numberAvailable",
    "numberReady", "numberUnavailable", "observedGeneration", "operation", "operator", "optional",
    "ownerReferences", "path", "paused", "periodSeconds", "persistentVolumeClaim", "phase",
    "pod-template-hash", "podIP", "podIPs", "port", "ports", "preemptionPolicy", "priority",
    "priorityClassName", "privileged", "progressDeadlineSeconds", "projected", "protocol",
    "qosClass", "readOnly", "readinessProbe", "ready", "readyReplicas", "reason", "regarding",
    "replicas", "requests", "resource", "resourceVersion", "resources", "restartCount",
    "restartPolicy", "revisionHistoryLimit", "rollingUpdate", "rules", "runAsNonRoot", "runAsUser",
    "running", "scaleTargetRef", "schedule", "schedulerName", "scheme", "secret", "secretKeyRef",
    "secretName", "securityContext", "selector", "series", "serviceAccount", "serviceAccountName",
    "sources", "spec", "startTime", "started", "startedAt", "startupProbe", "state", "status",
    "storage", "storageClassName", "strategy", "stringData", "subresource", "succeeded",
    "successThreshold", "suspend", "taints", "target", "targetPort", "targetRef", "template",
    "terminated", "terminationGracePeriodSeconds", "terminationMessagePath",
    "terminationMessagePolicy", "time", "timeoutSeconds", "tolerationSeconds", "tolerations",
    "type", "uid", "unavailableReplicas", "unschedulable", "updateRevision", "updateStrategy",
    "updatedNumberScheduled", "updatedReplicas", "value", "valueFrom", "values", "version",
    "volumeMode", "volumeMounts", "volumeName", "volumes", "waiting",
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_follow_the_order_of_the_text() {
        assert!(COMMON.is_sorted_by(|a, b| a < b));
        for (index, text) in COMMON.iter().enumerate() {
            assert_eq!(number(text.as_bytes()), Some(index as u32));
        }
        assert_eq!(number(b"nome"), None);
    }
}
