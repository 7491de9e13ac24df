kind: Query
name: cache
owner: {apiVersion: example.com/v1, kind: Cache}
---
kind: Detection
name: oom-killed
resource: {apiVersion: v1, kind: Pod}
with: {cache: cache}
when: >-
  object.?status.?containerStatuses.orValue([]).exists(c, c.?lastState.?terminated.?reason.orValue('') == 'OOMKilled')
  && cache.hasValue()
severity: warning
reason: OOMKilled
summary: The server ran out of memory.
---
kind: Diagnosis
name: memory-too-low
explains: [oom-killed]
with: {cache: cache}
let:
  limit: quantity(object.spec.containers[0].?resources.?limits.?memory.orValue('0'))
# A pod from before the last raise says nothing about the present limit.
when: cache.hasValue() && limit == quantity(cache.value().spec.memory)
cause: MemoryTooLow
summary: The Cache's `spec.memory` is too low.
# The fix changes the Cache, not the Deployment, so the operator rolls it out and does not undo it.
propose:
  action: set-memory
  target: cache
  params:
    memory: string(limit.asInteger() * 2 / 1048576) + 'Mi'
---
kind: Action
name: set-memory
description: Sets a Cache's memory.
resource: {apiVersion: example.com/v1, kind: Cache}
params:
  type: object
  required: [memory]
  properties: {memory: {type: string}}
patch:
  - setQuantity: {path: spec.memory, value: $memory, min: 64Mi, max: 4Gi, maxFactor: 2}
check: healthy
cooldown: 30m
---
kind: Check
name: healthy
succeeds: object.fresh() && object.condition('Healthy').?status.orValue('') == 'True'
stableFor: 5m
timeout: 15m
