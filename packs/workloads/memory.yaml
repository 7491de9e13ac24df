kind: Detection
name: oom-killed
resource: {apiVersion: v1, kind: Pod}
forEach: object.?status.?initContainerStatuses.orValue([]) + object.?status.?containerStatuses.orValue([])
key: item.name
let:
  last: item.?state.?terminated.or(item.?lastState.?terminated)
  container: >-
    (object.?spec.?initContainers.orValue([]) + object.?spec.?containers.orValue([]))
      .filter(c, c.name == item.name)[?0]
  limit: container.?resources.?limits.?memory
# An old kill matters only if the container has not run since.
when: >-
  last.?reason.orValue('') == 'OOMKilled' &&
  (item.?state.?waiting.hasValue() ||
    last.?finishedAt.optMap(t, now - timestamp(t) < duration('1h')).orValue(!item.?state.?running.hasValue()))
severity: warning
reason: OOMKilled
summary: A container was killed for using too much memory.
evidence:
  restarts: item.?restartCount
  killedAt: last.?finishedAt
---
kind: Query
name: deployment
owner: {apiVersion: apps/v1, kind: Deployment}
---
kind: Diagnosis
name: limit-too-low
explains: [oom-killed]
with: {owner: deployment, log: previous-log}
let:
  template: owner.?spec.?template.?spec.?containers.orValue([]).filter(c, c.name == item.name)[?0]
  mebibytes: quantity(string(limit.orValue('0'))).asApproximateFloat() / 1048576.0
  raised: string(math.least(int(math.ceil(mebibytes * settings.growth)), 8192)) + 'Mi'
when: limit.hasValue()
cause: MemoryLimitTooLow
summary: The container needs more memory than its limit allows.
advice: Raise the limit, or look for a leak if usage grows without bound.
culprit: owner
evidence:
  limit: limit
  log: log
propose:
  action: set-memory-limit
  target: owner
  # A pod from before the last raise must not ratchet the limit up. An injected sidecar is not in
  # the template, and a VerticalPodAutoscaler would undo the change.
  when: '!object.?metadata.?annotations.?vpaUpdates.hasValue() && template.?resources.?limits.?memory == limit'
  params:
    container: item.name
    limit: raised
    # A request that equals the limit moves with it, which keeps the Guaranteed class. A Pod gets
    # one by default, so it is the template that tells.
    request: "template.?resources.?requests.?memory == limit ? optional.of(raised) : optional.none()"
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
let:
  bytes: quantity(string(limit.orValue('0'))).asApproximateFloat()
when: limit.hasValue() && growth.exists(s, s.value * 1800.0 > bytes / 4.0)
cause: MemoryLeak
summary: The container's memory has grown steadily for half an hour, as a leak makes it.
advice: A higher limit only delays the next kill. Take a heap profile.
evidence:
  bytesPerSecond: int(growth[0].value)
