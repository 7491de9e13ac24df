# KEDA reads a switch as Go does, and takes any value that it cannot parse as true.
kind: Function
name: isSet
params: [value]
returns: "!(value.orValue('false') in ['false', 'False', 'FALSE', 'f', 'F', '0'])"
---
kind: Function
name: isPaused
returns: >-
  isSet(object.?metadata.?annotations[?'autoscaling.keda.sh/paused']) ||
  object.?metadata.?annotations[?'autoscaling.keda.sh/paused-replicas'].hasValue()
---
kind: Function
name: mayNotGrow
returns: isPaused() || isSet(object.?metadata.?annotations[?'autoscaling.keda.sh/paused-scale-out'])
---
kind: Function
name: owners
returns: object.?metadata.?ownerReferences.orValue([])
---
kind: Function
name: statusOf
params: [o, conditionType]
returns: o.condition(conditionType).?status.orValue('')
---
kind: Function
name: readyReason
returns: object.condition('Ready').?reason.orValue('')
---
# KEDA 2.20.0 and 2.20.1 copy their autoscaler's lack of metrics to Ready, for a moment in every rollout.
kind: Function
name: mirrorsAutoscaler
returns: readyReason() in ['HPAMetricsUnavailable', 'ScalingDegraded']
---
# The workload that it scales, if this pack can read that kind.
kind: Function
name: target
returns: >-
  [?object.?spec.?scaleTargetRef]
    .map(ref, {'apiVersion': ref.?apiVersion.orValue('apps/v1'), 'kind': ref.?kind.orValue('Deployment'), 'name': ref.?name.orValue('')})
    .filter(ref, ref.apiVersion == 'apps/v1' && ref.kind in ['Deployment', 'StatefulSet'] && ref.name != '').first()
