kind: Detection
name: small
resource: {apiVersion: apps/v1, kind: Deployment}
when: object.spec.replicas < 10
severity: warning
reason: Small
summary: It has few replicas.
evidence: {replicas: object.spec.replicas}
---
kind: Diagnosis
name: never-scaled
explains: [small]
when: 'true'
cause: NeverScaled
summary: Nobody has scaled it.
propose:
  action: set-replicas
  params: {replicas: object.spec.replicas + 1}
---
kind: Action
name: set-replicas
description: Sets the number of replicas.
resource: {apiVersion: apps/v1, kind: Deployment}
params:
  type: object
  required: [replicas]
  additionalProperties: false
  properties: {replicas: {type: integer}}
patch:
  - setInteger: {path: spec.replicas, value: $replicas, min: 1, max: 10}
check: grew
cooldown: 30m
---
kind: Check
name: grew
capture: {was: object.spec.replicas}
succeeds: object.?status.?readyReplicas.orValue(0) == params.replicas && was == before.spec.replicas
stableFor: 2m
timeout: 15m
