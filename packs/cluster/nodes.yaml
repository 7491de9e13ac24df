kind: Query
name: proxies
list:
  apiVersion: v1
  kind: Pod
  namespace: "'kube-system'"
  labels: "{'k8s-app': 'kube-proxy'}"
  where: candidate.?spec.?nodeName.orValue('') == object.metadata.name
optional: true
---
# A cluster may run kube-proxy outside Kubernetes, or not at all, so only a pod that is there can be judged.
kind: Detection
name: proxy-down
resource: {apiVersion: v1, kind: Node}
with: {proxies: proxies}
when: >-
  object.condition('Ready').?status.orValue('') == 'True' && proxies.size() > 0 &&
  proxies.all(p, p.condition('Ready').?status.orValue('') == 'False')
for: 2m
since: proxies[0].condition('Ready').?lastTransitionTime.parseTime()
severity: warning
reason: KubeProxyDown
summary: A node has no ready kube-proxy, so its pods reach Services by rules that grow stale.
symptomOf: {objects: proxies}
---
kind: Diagnosis
name: proxy-not-ready
explains: [proxy-down]
when: proxies.size() > 0
cause: KubeProxyDown
summary: The node's kube-proxy pod is not ready.
advice: Read that pod's log, in `kube-system`.
evidence:
  pod: proxies[0].metadata.name
---
kind: Detection
name: attachment-failing
resource: {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment}
let:
  error: object.?status.?attachError.or(object.?status.?detachError)
when: error.hasValue()
for: 2m # a disk that moves between nodes is refused at first
since: object.metadata.?deletionTimestamp.or(object.metadata.?creationTimestamp).parseTime()
severity: warning
reason: AttachmentFailing
summary: The storage driver cannot attach a volume to a node, or detach it.
advice: The message is the driver's own. Check the disk and the machine with their provider.
evidence:
  volume: object.?spec.?source.?persistentVolumeName
  node: object.?spec.?nodeName
  message: error.?message
symptomOf:
  objects: "object.?spec.?nodeName.optMap(name, {'apiVersion': 'v1', 'kind': 'Node', 'name': name})"
  reasons: [NodeNotReady]
