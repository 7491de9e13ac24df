kind: Detection
name: pinned-at-max
resource: {apiVersion: keda.sh/v1alpha1, kind: ScaledObject}
with: {hpa: managed-autoscaler}
let:
  annotations: object.?metadata.?annotations.orValue({})
  paused: >-
    annotations[?'autoscaling.keda.sh/paused'].orValue('false') == 'true' ||
    annotations[?'autoscaling.keda.sh/paused-replicas'].hasValue()
  max: object.?spec.?maxReplicaCount.orValue(100)
  limited: hpa.condition('ScalingLimited')
when: >-
  !paused && object.?spec.?minReplicaCount.orValue(0) < max &&
  limited.?status.orValue('') == 'True' && limited.?reason.orValue('') == 'TooManyReplicas'
for: 15m
since: limited.?lastTransitionTime.optMap(t, timestamp(t))
severity: warning
reason: PinnedAtMax
summary: A ScaledObject wants more replicas than its maximum allows.
evidence:
  maxReplicaCount: max
---
kind: Query
name: scaled-deployment
get:
  apiVersion: apps/v1
  kind: Deployment
  name: >-
    object.?spec.?scaleTargetRef.?kind.orValue('Deployment') == 'Deployment'
      ? object.?spec.?scaleTargetRef.?name : optional.none()
---
kind: Query
name: scaled-pods
list: {apiVersion: v1, kind: Pod, selector: deployment.?spec.?selector}
---
kind: Diagnosis
name: pods-pending
explains: [pinned-at-max]
with: {deployment: scaled-deployment, pods: scaled-pods}
let:
  pending: pods.filter(p, p.?status.?phase.orValue('') == 'Pending')
when: pending.size() > 0
cause: PodsPending
summary: Some of the replicas that it already has cannot start, so more would not help.
advice: Look at the findings for those Pods. The cluster may need more nodes.
culprit: deployment
evidence:
  pending: pending.size()
---
kind: Diagnosis
name: trigger-failing
explains: [pinned-at-max, not-ready]
let:
  failing: object.?status.?health.orValue({}).transformList(name, it, it.?status.orValue('') == 'Failing', name)
when: failing.size() > 0
cause: TriggerFailing
summary: KEDA cannot read a trigger's metric, so the replica count does not follow the load.
advice: Check the trigger's address and credentials. The log of keda-operator has the error.
evidence:
  triggers: failing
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
unless: [pods-pending, trigger-failing, idle-consumers]
with: {trend: backlog-trend}
when: 'true'
cause: MaximumTooLow
summary: The load needs more replicas than `maxReplicaCount`.
advice: Raise the maximum on the ScaledObject, never on its HorizontalPodAutoscaler, and lower it again when the backlog is gone.
evidence:
  backlogPerSecond: trend[?0].?value
propose:
  action: set-max-replicas
  # Until the autoscaler has taken the last raise, its condition is about the old maximum.
  when: hpa.?spec.?maxReplicas.orValue(max) == max
  params:
    replicas: math.least(max + math.least((max + 1) / 2, 20), 200)
---
kind: Detection
name: not-ready
resource: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject}, {apiVersion: keda.sh/v1alpha1, kind: ScaledJob}]
let:
  ready: object.condition('Ready')
  fallback: object.condition('Fallback')
  # When only some triggers fail, Ready is Unknown.
  unready: ready.?status.orValue('') == 'False' || ready.?reason.orValue('') == 'PartialTriggerError'
  failure: 'unready ? ready : fallback'
when: unready || fallback.?status.orValue('') == 'True'
severity: warning
reason: ScalerNotReady
summary: KEDA cannot scale this workload by its triggers.
advice: Check that the scale target exists, and each trigger's settings and TriggerAuthentication.
evidence:
  reason: failure.?reason
  message: failure.?message
---
kind: Diagnosis
name: target-not-found
explains: [not-ready]
with: {deployment: scaled-deployment}
let:
  target: object.?spec.?scaleTargetRef
when: target.?name.hasValue() && target.?kind.orValue('Deployment') == 'Deployment' && !deployment.hasValue()
cause: ScaleTargetNotFound
summary: The Deployment that it should scale does not exist.
advice: Correct `scaleTargetRef`, or delete the ScaledObject if its workload is gone.
culprit: "{'apiVersion': 'apps/v1', 'kind': 'Deployment', 'name': target.?name.orValue('')}"
