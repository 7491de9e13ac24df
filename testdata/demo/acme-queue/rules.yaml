kind: Detection
name: backlog
resource: {apiVersion: acme.example/v1, kind: Queue}
when: object.fresh() && object.?status.?waiting.orValue(0) > settings.backlog
severity: warning
reason: Backlog
summary: Messages arrive faster than they are consumed.
evidence:
  waiting: object.status.waiting
  lastError: object.status.?lastError
---
kind: Diagnosis
name: too-few-consumers
explains: [backlog]
when: object.status.?busy.orValue(0) >= object.spec.consumers
cause: TooFewConsumers
summary: Every consumer is busy.
advice: Add consumers.
propose:
  action: set-consumers
  params: {consumers: object.spec.consumers + 2}
---
kind: Action
name: set-consumers
description: Sets how many consumers a queue has.
resource: {apiVersion: acme.example/v1, kind: Queue}
params:
  type: object
  required: [consumers]
  properties: {consumers: {type: integer}}
patch:
  - setInteger: {path: spec.consumers, value: $consumers, min: 1, max: 20, maxStep: 4}
cooldown: 10m
---
kind: Test
name: a-busy-queue-gets-more-consumers
objects:
  - {apiVersion: acme.example/v1, kind: Queue, metadata: {name: busy}, spec: {consumers: 2}, status: {waiting: 20000, busy: 2}}
  - {apiVersion: acme.example/v1, kind: Queue, metadata: {name: calm}, spec: {consumers: 2}, status: {waiting: 3}}
expect:
  findings: [{rule: backlog, name: busy}]
  diagnoses: [{rule: too-few-consumers, params: {consumers: 4}}]
