kind: Detection
name: pinned-at-max
resource: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
let:
  limited: object.condition('ScalingLimited')
  maximum: object.spec.maxReplicas
  byKeda: owners().exists(owner, owner.kind == 'ScaledObject')
# The keda pack reports on the ScaledObject, which is where the maximum is set.
when: >-
  limited.?status.orValue('') == 'True' && limited.?reason.orValue('') == 'TooManyReplicas' &&
  impediments().size() == 0 && object.spec.?minReplicas.orValue(1) < maximum && !byKeda
for: 15m
# The condition keeps its time when only its reason changes, as on the way from the minimum to the maximum.
since: '[?changedAt(limited), ?object.?status.?lastScaleTime.parseTime()].sort().last()'
severity: warning
reason: PinnedAtMax
summary: An autoscaler wants more replicas than its maximum allows.
advice: Check that the load is real and that the pods are healthy, and then raise `maxReplicas`.
commands: [kubectl describe hpa $name -n $namespace]
evidence:
  maxReplicas: maximum
---
kind: Query
name: workload
get:
  reference: >-
    object.spec.scaleTargetRef.?apiVersion.orValue('apps/v1') == 'apps/v1' &&
    object.spec.scaleTargetRef.kind in ['Deployment', 'StatefulSet'] ? optional.of(object.spec.scaleTargetRef) : optional.none()
  kinds: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: apps/v1, kind: StatefulSet}]
optional: true
---
kind: Query
name: scaled-pods
list: {apiVersion: v1, kind: Pod, selector: workload.?spec.?selector}
optional: true
---
kind: Diagnosis
name: replicas-failing
explains: [pinned-at-max]
with: {workload: workload, pods: scaled-pods}
let:
  # A pod that a rollout has just started is no cause.
  down: unreadyAmong(pods).filter(p, now - unreadySince(p).orValue(now) >= duration('5m'))
when: down.size() > 0
cause: PodsNotReady
summary: Some of its replicas do no work, so the others carry their load.
advice: Mend those pods before raising the maximum.
symptomOf: {objects: down}
evidence:
  unready: down.size()
---
kind: Diagnosis
name: maximum-too-low
explains: [pinned-at-max]
unless: [replicas-failing]
when: object.?status.?currentReplicas.orValue(0) >= maximum
cases:
  - when: owners().size() > 0
    cause: MaximumTooLow
    summary: The workload has all the replicas that the autoscaler's owner allows, and its metrics are still above their target.
    advice: Raise the maximum on the owner, which would set back a change to the autoscaler.
  - cause: MaximumTooLow
    summary: The workload has all the replicas that it may have, and its metrics are still above their target.
    advice: Raise `maxReplicas`, if the cluster and the services behind the workload can take more.
evidence:
  owner: owners()[?0].optMap(owner, owner.kind + '/' + owner.name)
propose:
  action: set-max-replicas
  params:
    replicas: math.least(maximum + math.least((maximum + 1) / 2, 20), 200)
---
kind: Detection
name: cannot-scale
resource: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
let:
  # ScalingDisabled only says that the target was scaled to zero.
  failures: impediments().filter(c, c.?reason.orValue('') != 'ScalingDisabled')
  reason: failures[0].?reason.orValue('')
  message: failures[0].?message.orValue('')
when: failures.size() > 0
for: 5m # new pods have no metrics at first
since: changedAt(failures[0]).orValue(timestamp(0))
severity: warning
reason: CannotScale
summary: An autoscaler cannot work out or set the number of replicas.
advice: The workload stays at its present size until the fault in the message is mended.
commands: [kubectl describe hpa $name -n $namespace]
evidence: {reason: reason, message: message}
---
kind: Diagnosis
name: target-missing
explains: [cannot-scale]
when: reason == 'FailedGetScale' && message.matches('not found|no matches for kind')
cause: TargetNotFound
summary: The workload that `scaleTargetRef` names does not exist.
advice: Correct its apiVersion, kind and name, or delete the autoscaler.
evidence:
  target: object.spec.scaleTargetRef.kind + '/' + object.spec.scaleTargetRef.name
---
kind: Diagnosis
name: target-shared
explains: [cannot-scale]
when: reason == 'AmbiguousSelector'
cause: SeveralAutoscalers
summary: Another autoscaler controls the same pods, so neither of them scales.
advice: Delete one of those that the message lists, or give their workloads selectors that do not overlap.
---
kind: Diagnosis
name: request-missing
explains: [cannot-scale]
when: message.contains('missing request for')
cause: ResourceRequestMissing
summary: Utilisation is a share of the request, and a container has none.
advice: Give every container a request for that resource, injected sidecars too.
culprit: >-
  {'apiVersion': object.spec.scaleTargetRef.?apiVersion.orValue('apps/v1'),
    'kind': object.spec.scaleTargetRef.kind, 'name': object.spec.scaleTargetRef.name}
---
kind: Diagnosis
name: no-pod-to-measure
explains: [cannot-scale]
with: {workload: workload, pods: scaled-pods}
when: >-
  message.matches('no metrics returned|did not receive metrics|no ready pods') &&
  pods.size() > 0 && !pods.exists(p, isReady(p))
cause: PodsNotReady
summary: None of the workload's pods is ready, so there is nothing to measure.
symptomOf: {objects: unreadyAmong(pods)}
---
kind: Function
name: metricsApis
params: [reason]
returns: >-
  reason.endsWith('ResourceMetric') ? ['v1beta1.metrics.k8s.io'] :
  reason.endsWith('ExternalMetric') ? ['v1beta1.external.metrics.k8s.io'] :
  ['v1beta1.custom.metrics.k8s.io', 'v1beta2.custom.metrics.k8s.io']
---
kind: Diagnosis
name: metrics-api-down
explains: [cannot-scale]
when: reason.matches('^FailedGet.*Metric$') && message.contains('unable to handle the request')
cause: MetricsUnavailable
summary: The metrics API that the autoscaler asks is down.
symptomOf:
  objects: "metricsApis(reason).map(name, {'apiVersion': 'apiregistration.k8s.io/v1', 'kind': 'APIService', 'name': name})"
---
kind: Diagnosis
name: metrics-unavailable
explains: [cannot-scale]
unless: [request-missing, no-pod-to-measure, metrics-api-down]
when: reason.matches('^FailedGet.*Metric$')
cases:
  - when: message.matches('could not find the requested resource|no known available metric versions')
    cause: MetricsAPIMissing
    summary: The cluster does not serve the metric that the autoscaler asks for.
    advice: Install metrics-server, or for other metrics than CPU and memory, an adapter that serves them.
  - cause: MetricsUnavailable
    summary: The metrics API gives the autoscaler no value.
    advice: Check metrics-server or the metrics adapter, and that the pods are ready.
commands: [kubectl get apiservices]
