kind: Test
name: a-small-queue-grows
now: 2026-01-01T00:00:00Z
files: [fixtures/objects.yaml]
answers:
  log: [out of memory]
  restarts: [{labels: {pod: worker}, value: 3}]
expect:
  findings:
    - {rule: backlog, name: busy, key: a, evidence: {workers: 1}}
    - {rule: failed, name: worker, evidence: {queue: busy, hasAccount: false, events: 0, log: [out of memory], restarts: 3}}
  diagnoses: [{rule: too-small, params: {consumers: 4}}]
steps:
  - apply: true
    merge: [{kind: Queue, metadata: {name: busy}, status: {partitions: []}}]
    expect: {check: pending}
  - after: 2m
    delete: [Pod/worker]
    expect: {check: passed, findings: []}
---
kind: Test
name: a-large-queue-does-not
settings: {backlog: 10}
objects:
  - apiVersion: acme.example/v1
    kind: Queue
    metadata: {name: large, namespace: shop}
    spec: {consumers: 9}
    status: {partitions: [{name: a, waiting: 11, since: '2025-12-31T00:00:00Z'}]}
expect:
  findings: [{rule: backlog}]
  diagnoses: [{rule: at-its-largest}]
