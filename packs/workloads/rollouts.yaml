# Whether a change of the template reaches every pod with no further help.
kind: Function
name: replacesPods
returns: >-
  !object.spec.?paused.orValue(false) && object.spec.?updateStrategy.?type.orValue('') != 'OnDelete' &&
  object.spec.?updateStrategy.?rollingUpdate.?partition.orValue(0) == 0
---
# A check could not tell a change from the rollout before it.
kind: Function
name: isRolling
returns: >-
  object.kind == 'DaemonSet'
  ? object.?status.?updatedNumberScheduled.orValue(0) < object.?status.?desiredNumberScheduled.orValue(0)
  : object.?status.?updatedReplicas.optMap(n, n != object.status.?replicas.orValue(0)).orValue(false)
---
kind: Function
name: isRolledOut
returns: >-
  object.fresh() && (object.kind == 'DaemonSet'
    ? [object.?status.?updatedNumberScheduled, object.?status.?numberAvailable]
      .all(n, n.orValue(0) == object.?status.?desiredNumberScheduled.orValue(0))
    : [object.?status.?replicas, object.?status.?updatedReplicas, object.?status.?availableReplicas]
      .all(n, n.orValue(0) == object.spec.?replicas.orValue(1)))
---
# The statuses of one container, in those pods where it has this memory limit.
kind: Function
name: statusesUnder
params: [pods, name, limit]
returns: >-
  pods.map(pod, bytesOf(resourcesIn(pod, name).?limits.?memory) == bytesOf(limit),
    statuses(pod).filter(c, c.name == name)).flatten()
---
# Such a rollout never ends. A raise that was too small, and was reverted, leaves one behind.
kind: Function
name: waitsOnKill
params: [pods, name]
returns: >-
  statusesUnder(pods, name, resourcesIn(object, name).?limits.?memory).exists(c, wasKilledForMemory(c))
---
kind: Query
name: pods-of-workload
list: {apiVersion: v1, kind: Pod, selector: object.spec.?selector}
---
kind: Check
name: rolled-out
succeeds:
  - expression: isRolledOut()
    message: Not all pods have been replaced and are available.
fails:
  - expression: isPastDeadline(object)
    message: The rollout has made no progress within its deadline.
stableFor: 1m
timeout: 15m
---
kind: Check
name: memory-suffices
with: {pods: pods-of-workload}
let:
  # Old pods may go on being killed until the rollout has replaced them.
  killed: >-
    statusesUnder(pods, params.container, optional.of(params.limit))
      .exists(c, [c.?state.?terminated.?reason, c.?lastState.?terminated.?reason].exists(r, r.orValue('') == 'OOMKilled'))
succeeds:
  - expression: isRolledOut()
    message: Not all pods have been replaced and are available.
fails:
  - expression: killed
    message: The container was killed for memory again, under the new limit.
  - expression: isPastDeadline(object)
    message: The rollout has made no progress within its deadline.
stableFor: 10m
timeout: 30m
