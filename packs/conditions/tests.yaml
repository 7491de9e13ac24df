kind: Test
name: each-convention-is-read
files: [fixtures/failing.yaml]
expect:
  findings:
    - {rule: failing, name: blamed, evidence: {reason: SecretNotFound}}
    - {rule: failing, name: degraded}
    - {rule: failing, name: boolean}
    - {rule: failing, name: unsynced}
    - {rule: failing, name: nested}
    - {rule: failing, name: available-but-stalled}
    - {rule: failed-state, name: phase, evidence: {message: out of disk}}
    - {rule: failed-state, name: section}
    - {rule: failed-state, name: reporter}
    - {rule: failed-state, name: numbered}
    - {rule: failed-state, name: error}
    - {rule: failed-state, name: flag}
---
kind: Test
name: an-unready-object-is-given-time
files: [fixtures/unready.yaml]
expect:
  findings:
    - {rule: not-ready, name: long-unready}
    - {rule: not-ready, name: loosely-timed}
  pending:
    - {rule: not-ready, name: just-unready}
    - {rule: not-ready, name: timeless}
    - {rule: not-ready, name: zero-time}
---
kind: Test
name: healthy-stale-and-odd-objects-are-quiet
files: [fixtures/quiet.yaml]
expect:
  findings: []
  pending: []
---
kind: Test
name: what-was-written-from-findings-is-not-read
objects:
  - apiVersion: example.com/v1
    kind: Widget
    metadata: {name: db, namespace: shop, creationTimestamp: '2025-12-01T00:00:00Z'}
    status:
      phase: Failed
      conditions: [{type: Ready, status: 'True', reason: NoFindings, message: 'celpack: nothing is wrong'}]
      error: out of disk
expect: {findings: [{rule: failed-state}]}
steps:
  - merge: [{kind: Widget, metadata: {name: db}, status: {phase: Running}}]
    expect: {findings: [{rule: failed-state, evidence: {field: error}}]}
  - merge:
      - kind: Widget
        metadata: {name: db}
        status:
          error: null
          conditions: [{type: Healthy, status: 'False', reason: CrashLoopBackOff, message: 'celpack: Pod db-0 keeps exiting'}]
    expect: {findings: [], pending: []}
  - merge:
      - kind: Widget
        metadata: {name: db}
        status:
          conditions:
            - {type: Degraded, status: 'True', reason: ConditionFailing}
            - {type: Healthy, status: 'False', reason: FailedState}
            - {type: Ready, status: 'False', reason: NotReady}
    expect: {findings: [], pending: []}
---
kind: Test
name: a-deletion-may-take-an-hour
objects:
  - apiVersion: example.com/v1
    kind: Widget
    metadata: {name: db, namespace: shop, deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [example.com/snapshot]}
expect: {findings: [], pending: [{rule: stuck-terminating}]}
steps:
  - after: 1h
    expect: {findings: [{rule: stuck-terminating, evidence: {finalizers: [example.com/snapshot]}}]}
