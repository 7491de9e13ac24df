kind: Detection
name: backlog
resource: {apiVersion: acme.example/*, kind: Queue}
forEach: object.?status.?partitions.orValue([])
key: item.name
let: {waiting: item.waiting}
with: {workers: workers}
when: object.fresh() && waiting > settings.backlog
for: 10m
since: item.?since.optMap(t, timestamp(t))
severity: warning
reason: Backlog
summary: Messages wait.
advice: Add consumers.
evidence: {waiting: waiting, note: item.?note, workers: size(workers)}
---
kind: Detection
name: failed
resource: [{apiVersion: v1, kind: Pod}]
with: {queue: queue, account: account, events: events, log: log, restarts: restarts}
when: object.?status.?phase.orValue('') == 'Failed'
severity: critical
reason: Failed
summary: A worker has failed.
evidence:
  queue: queue.?metadata.?name
  hasAccount: account.hasValue()
  events: size(events)
  log: log
  restarts: restarts[?0].?value
fallback: true
---
{kind: Query, name: workers, list: {apiVersion: v1, kind: Pod, labels: "{'queue': object.metadata.name}", ownedBy: object, where: "candidate.metadata.name != ''"}}
---
{kind: Query, name: queue, owner: {apiVersion: acme.example/v1, kind: Queue, of: object, through: []}}
---
{kind: Query, name: account, get: {apiVersion: v1, kind: ServiceAccount, name: "'default'", namespace: object.metadata.namespace}}
---
{kind: Query, name: events, events: {}}
---
{kind: Query, name: log, logs: {container: "'app'", previous: true, tailLines: 5}}
---
kind: Query
name: restarts
promql:
  template: restarts_total{namespace=$namespace}
  params: {namespace: object.metadata.namespace}
  match: {pod: object.metadata.name}
  required: true
---
kind: Diagnosis
name: too-small
explains: [backlog]
unless: [at-its-largest]
when: object.spec.?consumers.orValue(1) < 5
cause: TooSmall
summary: The queue is too small.
culprit: object
propose:
  action: grow
  target: object
  when: has(object.spec.consumers)
  params: {consumers: object.spec.?consumers.orValue(1) + 2, memory: "'256Mi'"}
---
kind: Diagnosis
name: at-its-largest
explains: [frozen/backlog]
when: object.spec.?consumers.orValue(1) >= 9
cause: AtItsLargest
summary: The queue cannot grow.
---
kind: Action
name: grow
description: Gives a queue more consumers and memory.
resource: {apiVersion: acme.example/v1, kind: Queue}
params:
  type: object
  required: [consumers, memory]
  properties: {consumers: {type: integer}, memory: {type: string}}
when: object.metadata.name != ''
patch:
  - setInteger: {path: spec.consumers, value: $consumers, min: 1, max: 20, maxStep: 4, direction: increase, default: 1}
  - setQuantity: {path: spec.memory, value: $memory, min: 64Mi, max: 1Gi, maxFactor: 2}
  - setBoolean: {path: spec.paused, value: false}
  - setEnum: {path: spec.mode, value: eager, values: [eager, lazy]}
  - stampAnnotation: {path: 'metadata.annotations["acme.example/grown-at"]'}
check: drained
cooldown: 30m
---
kind: Check
name: drained
capture: {partitions: 'size(object.?status.?partitions.orValue([]))'}
succeeds: size(object.?status.?partitions.orValue([])) < partitions
fails: object.spec.?paused.orValue(false)
stableFor: 1m
timeout: 15m
---
kind: Redaction
name: licence
pattern: 'LIC-[0-9]{4}'
hides: [LIC-0123]
keeps: [LIC-none]
