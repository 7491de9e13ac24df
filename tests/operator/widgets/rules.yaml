kind: Detection
name: small
resource: {apiVersion: example.test/v1, kind: Widget}
when: object.spec.size == 1
severity: warning
reason: Small
summary: The widget is small.
evidence: {size: object.spec.size, mixed: '[dyn(1), dyn("a"), dyn(null), dyn({"b": true})]'}
---
kind: Diagnosis
name: undersized
explains: [small]
when: 'true'
cause: Undersized
summary: Its size is too low.
propose: {action: set-size, target: object, params: {size: '2'}}
---
kind: Action
name: set-size
description: Sets the size.
resource: {apiVersion: example.test/v1, kind: Widget}
params: {type: object, required: [size], properties: {size: {type: integer}}}
patch:
  - setInteger: {path: spec.size, value: $size, min: 1, max: 9}
  - setBoolean: {path: spec.grown, value: true}
check: judged
cooldown: 1s
---
kind: Action
name: set-weight
description: Sets the weight. Nothing proposes it, but it shares the kind's policy.
resource: {apiVersion: example.test/v1, kind: Widget}
params: {type: object, required: [weight], properties: {weight: {type: integer}}}
patch:
  - setInteger: {path: spec.weight, value: $weight, min: 1, max: 9}
---
kind: Check
name: judged
succeeds: object.?metadata.?labels.?verdict.orValue('') == 'good'
fails: object.?metadata.?labels.?verdict.orValue('') == 'bad'
stableFor: 0s
timeout: 15m
