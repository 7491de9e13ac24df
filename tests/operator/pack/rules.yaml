kind: Detection
name: oom-killed
resource: {apiVersion: v1, kind: Pod}
forEach: object.?status.?containerStatuses.orValue([])
key: item.name
when: item.?lastState.?terminated.?reason.orValue('') == 'OOMKilled'
severity: warning
reason: OOMKilled
summary: A container ran out of memory.
---
kind: Query
name: deployment
owner: {apiVersion: apps/v1, kind: Deployment}
---
kind: Diagnosis
name: limit-too-low
explains: [oom-killed]
with: {owner: deployment}
when: owner.hasValue()
cause: MemoryLimitTooLow
summary: Its limit is too low.
# Every allowed step is proposed, so only the operator keeps the action from being repeated.
propose:
  action: set-memory-limit
  target: owner
  params:
    container: item.name
    limit: string(quantity(owner.value().spec.template.spec.containers[0].resources.limits.memory).asInteger() * 2)
---
kind: Action
name: set-memory-limit
description: Sets one container's memory limit.
resource: {apiVersion: apps/v1, kind: Deployment}
params:
  type: object
  required: [container, limit]
  properties: {container: {type: string}, limit: {type: string}}
patch:
  - setQuantity:
      path: spec.template.spec.containers[name=$container].resources.limits.memory
      value: $limit
      min: 64Mi
      max: 1Gi
check: rolled-out
cooldown: 30m
---
kind: Query
name: pods
list: {apiVersion: v1, kind: Pod, selector: object.spec.selector}
---
kind: Check
name: rolled-out
with: {pods: pods}
succeeds: >-
  object.fresh() &&
  [object.?status.?replicas, object.?status.?updatedReplicas, object.?status.?availableReplicas]
    .all(n, n.orValue(0) == object.spec.replicas)
fails: pods.exists(pod, pod.?status.?message.orValue('') == 'worse')
stableFor: 1s
timeout: 15m
