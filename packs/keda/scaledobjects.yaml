kind: Detection
name: pinned-at-max
resource: {apiVersion: keda.sh/v1alpha1, kind: ScaledObject}
with: {hpa: managed-autoscaler}
let:
  annotations: object.?metadata.?annotations.orValue({})
  paused: mayNotGrow()
  max: object.?spec.?maxReplicaCount.orValue(100)
  limited: hpa.condition('ScalingLimited')
# An autoscaler that has no metrics leaves ScalingLimited as it was.
when: >-
  !paused && object.?spec.?minReplicaCount.orValue(0) < max && statusOf(hpa, 'ScalingActive') != 'False' &&
  limited.?status.orValue('') == 'True' && limited.?reason.orValue('') == 'TooManyReplicas'
for: 15m
# The condition keeps its time when only its reason changes, as on the way from the minimum to the maximum.
since: '[?limited.?lastTransitionTime.parseTime(), ?hpa.?status.?lastScaleTime.parseTime()].sort().last()'
severity: warning
reason: PinnedAtMax
summary: A ScaledObject wants more replicas than its maximum allows.
evidence:
  maxReplicaCount: max
---
kind: Query
name: scaled-workload
get:
  reference: target()
  kinds: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: apps/v1, kind: StatefulSet}]
---
kind: Query
name: scaled-pods
list: {apiVersion: v1, kind: Pod, selector: workload.?spec.?selector}
---
kind: Diagnosis
name: pods-pending
explains: [pinned-at-max]
with: {workload: scaled-workload, pods: scaled-pods}
let:
  pending: pods.filter(p, p.?status.?phase.orValue('') == 'Pending')
when: pending.size() > 0
cause: PodsPending
summary: Some of the replicas that it already has cannot start, so more would not help.
advice: Make room for those Pods first. The cluster may need more nodes.
culprit: workload
evidence:
  pending: pending.size()
---
kind: Diagnosis
name: replicas-failing
explains: [pinned-at-max]
with: {workload: scaled-workload, pods: scaled-pods}
let:
  # A pod that a rollout has just started is no cause.
  down: >-
    pods.filter(p, statusOf(p, 'Ready') != 'True' && !(p.?status.?phase.orValue('') in ['Succeeded', 'Failed']) &&
      now - p.condition('Ready').?lastTransitionTime.or(p.metadata.?creationTimestamp).parseTime().orValue(now) >= duration('5m'))
when: down.size() > 0
cause: PodsNotReady
summary: Some of its replicas do no work, so the others carry their load.
advice: Mend those pods before raising the maximum.
symptomOf: {objects: down}
evidence:
  unready: down.size()
---
kind: Diagnosis
name: idle-consumers
explains: [pinned-at-max]
when: >-
  object.?spec.?triggers.orValue([]).exists(t, t.?type.orValue('') in ['kafka', 'apache-kafka'] &&
    t.?metadata.?allowIdleConsumers.orValue('') == 'true')
cause: PartitionsLimitConsumers
summary: The Kafka trigger may scale past the topic's partitions, and consumers beyond those get no work.
advice: Compare the maximum with the number of partitions, and add partitions before replicas.
---
kind: Query
name: backlog-trend
# Where Prometheus scrapes KEDA from another namespace, it renames KEDA's own label.
promql:
  template: >-
    max by (namespace, scaledObject) (
      label_replace(deriv(keda_scaler_metrics_value[15m]), "namespace", "$1", "exported_namespace", "(.+)"))
  match: {namespace: object.?metadata.?namespace, scaledObject: object.?metadata.?name}
---
kind: Diagnosis
name: maximum-too-low
explains: [pinned-at-max]
unless: [pods-pending, replicas-failing, trigger-failing, idle-consumers]
with: {trend: backlog-trend}
cases:
  - when: owners().size() > 0
    cause: MaximumTooLow
    summary: The load needs more replicas than the ScaledObject's owner allows.
    advice: Raise the maximum on the owner, which would set back a change to the ScaledObject.
  - cause: MaximumTooLow
    summary: The load needs more replicas than `maxReplicaCount`.
    advice: Raise the maximum on the ScaledObject, never on its HorizontalPodAutoscaler, and lower it again when the backlog is gone.
evidence:
  backlogPerSecond: trend[?0].?value
  owner: owners()[?0].optMap(owner, owner.kind + '/' + owner.name)
propose:
  action: set-max-replicas
  # Until the autoscaler has taken the last raise, its condition is about the old maximum.
  when: hpa.?spec.?maxReplicas.orValue(max) == max
  params:
    replicas: math.least(max + math.least((max + 1) / 2, 20), 200)
