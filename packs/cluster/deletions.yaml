kind: Detection
name: stuck-terminating
resource:
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: v1, kind: Node}
  - {apiVersion: v1, kind: PersistentVolume}
  - {apiVersion: v1, kind: Service}
  - {apiVersion: apps/v1, kind: Deployment}
  - {apiVersion: apps/v1, kind: StatefulSet}
  - {apiVersion: apps/v1, kind: DaemonSet}
  - {apiVersion: batch/v1, kind: Job}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress}
when: object.?metadata.?deletionTimestamp.hasValue()
for: 30m # a node is drained first, and a cloud takes its time over a load balancer
since: timestamp(object.metadata.deletionTimestamp)
severity: warning
reason: StuckTerminating
summary: An object is still there long after it was deleted.
advice: Check that the controllers behind its finalizers are running. Removing a finalizer skips its clean-up.
evidence:
  finalizers: object.metadata.?finalizers
---
kind: Query
name: unavailable-apis
list:
  apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  where: candidate.condition('Available').?status.orValue('') == 'False'
optional: true
---
kind: Function
name: complaint
params: [condition]
returns: >-
  object.kind == 'Namespace' && object.condition(condition).?status.orValue('') == 'True'
  ? object.condition(condition).?message.orValue(condition) : ''
---
kind: Diagnosis
name: api-blocks-deletion
explains: [stuck-terminating]
with: {apis: unavailable-apis}
when: complaint('NamespaceDeletionDiscoveryFailure') != ''
cause: DiscoveryFailing
summary: The namespace cannot be emptied while an aggregated API is down.
symptomOf: {objects: apis}
---
kind: Diagnosis
name: namespace-not-empty
explains: [stuck-terminating]
unless: [api-blocks-deletion]
let:
  discovery: complaint('NamespaceDeletionDiscoveryFailure')
  remaining: complaint('NamespaceContentRemaining')
evidence:
  message: "discovery != '' ? discovery : remaining"
cases:
  - when: discovery != ''
    cause: DiscoveryFailing
    summary: The namespace cannot be emptied while an aggregated API is down.
    advice: Mend or delete the APIService of the group that the message names.
  - when: remaining != ''
    cause: ContentRemaining
    summary: Objects in the namespace wait for their finalizers.
    advice: Run their operator again until it has cleaned up, or remove the finalizers from the objects that the message counts.
