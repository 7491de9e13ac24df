# An old kill matters only if the container has not run since.
kind: Function
name: wasKilledForMemory
params: [status]
returns: >-
  lastRun(status).?reason.orValue('') == 'OOMKilled' &&
  (status.?state.?waiting.hasValue() ||
    lastRun(status).?finishedAt.optMap(t, now - timestamp(t) < duration('1h')).orValue(!status.?state.?running.hasValue()))
---
kind: Detection
name: oom-killed
resource: {apiVersion: v1, kind: Pod}
forEach: statuses(object)
key: item.name
let:
  containerStatus: item
  last: lastRun(item)
  container: containerOf(item)
  limit: container.?resources.?limits.?memory.or(object.?spec.?resources.?limits.?memory)
when: wasKilledForMemory(item)
keepFiringFor: 6m # the status at times loses a kill, and the next may come after a back-off of five minutes
severity: warning
reason: OOMKilled
summary: A container was killed for using too much memory.
evidence:
  restarts: item.?restartCount
  killedAt: last.?finishedAt
---
kind: Function
name: bytesOf
params: [amount]
returns: quantity(string(amount.orValue('0'))).asApproximateFloat()
---
# Rounding up must not pass what the actions allow.
kind: Function
name: raise
params: [limit, factor]
returns: >-
  cel.bind(mebibytes, bytesOf(limit) / 1048576.0,
    string(math.least([int(math.ceil(mebibytes * factor)), int(mebibytes * 2.0), 8192])) + 'Mi')
---
kind: Function
name: resourcesIn
params: [workload, name]
returns: workload.podSpec().?containers.orValue([]).filter(c, c.name == name)[?0].?resources
---
# A pod from before the last raise must not ratchet the limit up, and an injected sidecar is not in the
# template. A VerticalPodAutoscaler, or an operator that owns the workload, would undo the change.
kind: Function
name: canRaise
params: [workload, name, limit]
returns: >-
  resourcesIn(workload, name).?limits.?memory == limit &&
  !object.?metadata.?annotations.?vpaUpdates.hasValue() && !controller(workload).hasValue()
---
# A request that equals the limit moves with it, which keeps the Guaranteed class. A Pod gets one by
# default, so it is the template that tells.
kind: Function
name: raisedRequest
params: [workload, name, limit, raised]
returns: 'resourcesIn(workload, name).?requests.?memory == limit ? optional.of(raised) : optional.none()'
---
kind: Query
name: deployment
owner: {apiVersion: apps/v1, kind: Deployment}
---
kind: Query
name: revisions
list: {apiVersion: apps/v1, kind: ReplicaSet, ownedBy: owner}
optional: true
---
kind: Diagnosis
name: limit-too-low
explains: [oom-killed]
with: {owner: deployment, revisions: revisions, previous: previous-log, current: current-log}
let:
  usual: raise(limit, settings.growth)
  # A raise that was reverted leaves its ReplicaSet behind, and would only fail again.
  wasTried: >-
    revisions.exists(r, r.?spec.?template.?spec.?containers.orValue([]).exists(c,
      c.name == item.name && bytesOf(c.?resources.?limits.?memory) == bytesOf(optional.of(usual))))
  raised: 'wasTried ? raise(limit, 2.0) : usual'
when: limit.hasValue() && !(controller(object).?kind.orValue('') in ['StatefulSet', 'DaemonSet'])
cause: MemoryLimitTooLow
summary: The container needs more memory than its limit allows.
advice: Raise the limit, or look for a leak if usage grows without bound. If an operator owns the workload, raise it there.
culprit: owner
evidence:
  limit: limit
  log: logTail(item, previous, current)
propose:
  action: set-memory-limit
  target: owner
  when: canRaise(owner, item.name, limit)
  params:
    container: item.name
    limit: raised
    request: raisedRequest(owner, item.name, limit, raised)
---
kind: Query
name: statefulset
owner: {apiVersion: apps/v1, kind: StatefulSet}
---
kind: Diagnosis
name: statefulset-limit-too-low
explains: [oom-killed]
with: {owner: statefulset, previous: previous-log, current: current-log}
let:
  raised: raise(limit, settings.growth)
when: limit.hasValue() && controller(object).?kind.orValue('') == 'StatefulSet'
cause: MemoryLimitTooLow
summary: The container needs more memory than its limit allows.
advice: Raise the limit, or look for a leak if usage grows without bound. If an operator owns the workload, raise it there.
culprit: owner
evidence:
  limit: limit
  log: logTail(item, previous, current)
propose:
  action: set-statefulset-memory-limit
  target: owner
  when: canRaise(owner, item.name, limit)
  params:
    container: item.name
    limit: raised
    request: raisedRequest(owner, item.name, limit, raised)
---
kind: Query
name: daemonset
owner: {apiVersion: apps/v1, kind: DaemonSet}
---
kind: Diagnosis
name: daemonset-limit-too-low
explains: [oom-killed]
with: {owner: daemonset, previous: previous-log, current: current-log}
let:
  raised: raise(limit, settings.growth)
when: limit.hasValue() && controller(object).?kind.orValue('') == 'DaemonSet'
cause: MemoryLimitTooLow
summary: The container needs more memory than its limit allows.
advice: Raise the limit, or look for a leak if usage grows without bound. If an operator owns the workload, raise it there.
culprit: owner
evidence:
  limit: limit
  log: logTail(item, previous, current)
propose:
  action: set-daemonset-memory-limit
  target: owner
  when: canRaise(owner, item.name, limit)
  params:
    container: item.name
    limit: raised
    request: raisedRequest(owner, item.name, limit, raised)
---
kind: Diagnosis
name: node-out-of-memory
explains: [oom-killed]
when: container.hasValue() && !limit.hasValue()
cause: NodeOutOfMemory
summary: The container has no memory limit, so it was the node that ran out.
advice: Set a memory request that covers what it really uses, so that the scheduler leaves room for it.
evidence:
  node: object.?spec.?nodeName
---
kind: Query
name: memory-growth
# A straight line through the half hour before now. Start-up is a step, and a leak is a slope.
promql:
  template: >-
    max by (namespace, pod, container) (
      deriv(container_memory_working_set_bytes{container!=""}[30m]) > 0
      and resets(container_memory_working_set_bytes{container!=""}[30m]) <= 1
      and count_over_time(container_memory_working_set_bytes{container!=""}[30m]) >= 20)
  match: {namespace: object.?metadata.?namespace, pod: object.metadata.name, container: item.name}
---
kind: Diagnosis
name: memory-leak
explains: [oom-killed]
with: {growth: memory-growth}
when: limit.hasValue() && growth.exists(s, s.value * 1800.0 > bytesOf(limit) / 4.0)
cause: MemoryLeak
summary: The container's memory has grown steadily for half an hour, as a leak makes it.
advice: A higher limit only delays the next kill. Take a heap profile.
evidence:
  bytesPerSecond: int(growth[0].value)
