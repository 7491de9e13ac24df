kind: Function
name: state
params: [thing]
returns: thing.?status.?state.orValue('')
---
kind: Detection
name: broker-down
resource: {apiVersion: acme.example/v1, kind: Broker}
with: {events: events}
when: state(object) == 'down'
for: 1h
keepFiringFor: 5m
severity: critical
reason: BrokerDown
summary: The broker is down.
evidence: {events: size(events)}
runbook: https://docs.acme.example/brokers
labels: {team: messaging}
commands: [kubectl describe broker $name -n $namespace]
---
kind: Detection
name: stalled
resource: {apiVersion: acme.example/v1, kind: Queue}
with: {broker: broker}
when: state(object).startsWith('stalled')
for: 10m
keepFiringFor: 5m
severity: warning
reason: Stalled
summary: The queue has stalled.
symptomOf: {objects: broker, reasons: [BrokerDown]}
---
{kind: Query, name: events, events: {}, optional: true}
---
kind: Query
name: broker
get: {reference: object.spec.?broker, kinds: [{apiVersion: acme.example/v1, kind: Broker}]}
---
kind: Diagnosis
name: no-broker
explains: [stalled]
when: broker.hasValue()
cause: NoBroker
summary: The queue's broker is down.
symptomOf: {objects: broker}
---
kind: Diagnosis
name: why-stalled
explains: [stalled]
unless: [no-broker]
cases:
  - {when: state(object).endsWith('skewed'), cause: Skewed, summary: One partition has all the work., advice: Rebalance it.}
  - {cause: Unexplained, summary: The queue does not say why.}
runbook: https://docs.acme.example/queues
labels: {team: queues}
commands: [kubectl get queue $name -n $namespace]
propose: {action: rebalance, when: state(object).endsWith('skewed')}
---
kind: Action
name: rebalance
description: Orders a queue's operator to rebalance it.
resource: {apiVersion: acme.example/v1, kind: Queue}
when:
  - {expression: '!object.spec.?paused.orValue(false)', message: The queue is paused.}
patch:
  - setAnnotation: {path: 'metadata.annotations["acme.example/order"]', value: rebalance, values: [rebalance, stop]}
check: flowing
cooldown: 30m
---
kind: Check
name: flowing
succeeds:
  - {expression: state(object) == 'flowing', message: The queue does not flow yet.}
fails:
  - {expression: state(object) == 'lost', message: The queue has lost messages.}
stableFor: 1m
timeout: 15m
