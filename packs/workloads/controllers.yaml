# A controller that is short of pods is a symptom of those that are not ready, or of the refusal to make them.
kind: Detection
name: rollout-stalled
resource: {apiVersion: apps/v1, kind: Deployment}
with: {pods: selected-pods, replicaSets: failing-replica-sets}
when: isPastDeadline(object) && object.?spec.?replicas.orValue(1) > 0
severity: critical
reason: ProgressDeadlineExceeded
summary: A rollout has made no progress within its deadline.
advice: Mend what keeps its new pods from being ready, or go back with `kubectl rollout undo`.
evidence:
  message: object.condition('Progressing').?message
  desired: object.?spec.?replicas
  available: object.?status.?availableReplicas.orValue(0)
symptomOf: {objects: unreadyAmong(pods) + replicaSets}
---
kind: Function
name: isPastDeadline
params: [deployment]
returns: deployment.condition('Progressing').?reason.orValue('') == 'ProgressDeadlineExceeded'
---
kind: Detection
name: deployment-unavailable
resource: {apiVersion: apps/v1, kind: Deployment}
with: {pods: selected-pods, replicaSets: failing-replica-sets}
let:
  available: object.condition('Available')
when: available.?status.orValue('') == 'False' && object.?spec.?replicas.orValue(1) > 0 && !isPastDeadline(object)
for: 10m
since: available.?lastTransitionTime.optMap(t, timestamp(t))
severity: warning
reason: MinimumReplicasUnavailable
summary: A Deployment has too few available pods.
evidence:
  desired: object.?spec.?replicas
  available: object.?status.?availableReplicas.orValue(0)
symptomOf: {objects: unreadyAmong(pods) + replicaSets}
---
# A StatefulSet or a DaemonSet does not record when it fell short, but its pods do.
kind: Function
name: shortSince
params: [pods]
returns: unreadyAmong(pods).map(p, changedAt(p, 'Ready')).unwrapOpt().sort()[?0].or(createdAt(object))
---
kind: Detection
name: statefulset-degraded
resource: {apiVersion: apps/v1, kind: StatefulSet}
with: {pods: own-pods}
let:
  desired: object.?spec.?replicas.orValue(1)
  ready: object.?status.?readyReplicas.orValue(0)
  # Under OnDelete the revisions differ for good.
  rolling: >-
    object.?status.?currentRevision != object.?status.?updateRevision &&
    object.?spec.?updateStrategy.?type.orValue('') != 'OnDelete'
# A rolling update takes one pod down at a time.
when: "object.?status.?observedGeneration.hasValue() && object.fresh() && ready < desired - (rolling ? 1 : 0)"
for: 10m
since: shortSince(pods)
severity: warning
reason: ReplicasNotReady
summary: A StatefulSet has fewer ready pods than it should.
advice: Start with the pod with the lowest number that is not ready. The others wait for it.
evidence: {desired: desired, ready: ready}
symptomOf: {objects: unreadyAmong(pods)}
---
kind: Detection
name: daemonset-degraded
resource: {apiVersion: apps/v1, kind: DaemonSet}
with: {pods: own-pods}
let:
  desired: object.?status.?desiredNumberScheduled.orValue(0)
  ready: object.?status.?numberReady.orValue(0)
  rolling: >-
    object.?status.?updatedNumberScheduled.orValue(desired) < desired &&
    object.?spec.?updateStrategy.?type.orValue('') != 'OnDelete'
when: object.fresh() && ready < desired && (!rolling || ready == 0)
for: 10m
since: shortSince(pods)
severity: warning
reason: DaemonPodsNotReady
summary: A DaemonSet has no ready pod on some of its nodes.
advice: Find those nodes with `kubectl get pods -o wide`.
evidence: {desired: desired, ready: ready}
symptomOf: {objects: unreadyAmong(pods)}
---
kind: Query
name: governing-service
get: {apiVersion: v1, kind: Service, name: object.?spec.?serviceName}
---
kind: Detection
name: statefulset-service-missing
resource: {apiVersion: apps/v1, kind: StatefulSet}
with: {service: governing-service}
when: object.?spec.?serviceName.orValue('') != '' && object.?spec.?replicas.orValue(1) > 0 && !service.hasValue()
severity: info # the field was long required, even where nobody looks the pods up
reason: ServiceNotFound
summary: The Service that a StatefulSet names does not exist, so its pods have no DNS names.
advice: If they need names, create a headless Service of that name which selects them.
evidence:
  service: object.?spec.?serviceName
