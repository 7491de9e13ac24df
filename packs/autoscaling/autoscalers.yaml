kind: Detection
name: pinned-at-max
resource: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
let:
  limited: object.condition('ScalingLimited')
  maximum: object.spec.maxReplicas
  byKeda: object.?metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'ScaledObject')
# The keda pack reports on the ScaledObject, which is where the maximum is set.
when: >-
  limited.?status.orValue('') == 'True' && limited.?reason.orValue('') == 'TooManyReplicas' &&
  object.spec.?minReplicas.orValue(1) < maximum && !byKeda
for: 15m
since: limited.?lastTransitionTime.optMap(t, timestamp(t))
severity: warning
reason: PinnedAtMax
summary: An autoscaler wants more replicas than its maximum allows.
advice: Check that the load is real and that the pods are healthy, and then raise `maxReplicas`.
evidence:
  maxReplicas: maximum
---
kind: Diagnosis
name: maximum-too-low
explains: [pinned-at-max]
when: object.?status.?currentReplicas.orValue(0) >= maximum
cause: MaximumTooLow
summary: The workload has all the replicas that it may have, and its metrics are still above their target.
advice: Raise `maxReplicas`, if the cluster and the services behind the workload can take more.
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
  failures: >-
    [?object.condition('AbleToScale'), ?object.condition('ScalingActive')].filter(c,
      c.?status.orValue('') == 'False' && !c.?reason.orValue('').matches('^(ScalingDisabled|Backoff)'))
  reason: failures[0].?reason.orValue('')
  message: failures[0].?message.orValue('')
when: failures.size() > 0
for: 5m # new pods have no metrics at first
since: timestamp(failures[0].?lastTransitionTime.orValue('1970-01-01T00:00:00Z'))
severity: warning
reason: CannotScale
summary: An autoscaler cannot work out or set the number of replicas.
advice: The workload stays at its present size until the fault in the message is mended.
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
name: metrics-unavailable
explains: [cannot-scale]
unless: [request-missing]
when: reason.matches('^FailedGet.*Metric$')
cause: MetricsUnavailable
summary: The metrics API gives the autoscaler no value.
advice: Check metrics-server or the metrics adapter with `kubectl get apiservices`, and that the pods are ready.
