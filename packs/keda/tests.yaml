kind: Test
name: the-maximum-is-raised-once
now: 2025-12-31T23:05:00Z
files: [fixtures/pinned.yaml]
expect: {findings: [], pending: [{rule: pinned-at-max}]}
steps:
  - after: 10m
    expect: {findings: [{rule: pinned-at-max}], diagnoses: [{rule: maximum-too-low, params: {replicas: 15}}]}
  - answers: {backlog-trend: [{labels: {namespace: shop, scaledObject: worker}, value: 2.5}]}
    expect: {diagnoses: [{rule: maximum-too-low, evidence: {backlogPerSecond: 2.5}}]}
  - apply: true
    expect: {refused: [{rule: maximum-too-low}]}
---
kind: Test
name: more-replicas-would-not-help
files: [fixtures/pinned.yaml]
steps:
  - merge: [{kind: Pod, metadata: {name: worker-1}, status: {phase: Pending}}]
    expect: {diagnoses: [{rule: pods-pending, culprit: worker}]}
  - delete: [Pod/worker-1]
    merge: [{kind: ScaledObject, metadata: {name: worker}, status: {health: {s0-kafka-orders: {status: Failing}}}}]
    expect: {diagnoses: [{rule: trigger-failing, evidence: {triggers: [s0-kafka-orders]}}]}
  - merge:
      - kind: ScaledObject
        metadata: {name: worker}
        spec: {triggers: [{type: kafka, metadata: {allowIdleConsumers: 'true'}}]}
        status: {health: null}
    expect: {diagnoses: [{rule: idle-consumers}]}
---
kind: Test
name: a-fixed-or-paused-count-is-not-pinned
files: [fixtures/pinned.yaml]
steps:
  - merge: [{kind: ScaledObject, metadata: {name: worker}, spec: {minReplicaCount: 10}}]
    expect: {findings: [], pending: []}
  - merge: [{kind: ScaledObject, metadata: {name: worker, annotations: {autoscaling.keda.sh/paused: 'true'}}, spec: {minReplicaCount: 1}}]
    expect: {findings: [], pending: []}
---
kind: Test
name: a-scaler-that-is-not-ready
files: [fixtures/pinned.yaml]
steps:
  - delete: [HorizontalPodAutoscaler/keda-hpa-worker]
    merge: [{kind: ScaledObject, metadata: {name: worker}, status: {conditions: [{type: Ready, status: Unknown}]}}]
    expect: {findings: []}
  - merge: [{kind: ScaledObject, metadata: {name: worker}, status: {conditions: [{type: Ready, status: Unknown, reason: PartialTriggerError}]}}]
    expect: {findings: [{rule: not-ready}], diagnoses: []}
  - merge:
      - kind: ScaledObject
        metadata: {name: worker}
        status: {conditions: [{type: Ready, status: 'True'}, {type: Fallback, status: 'True', reason: FallbackExists}]}
    expect: {findings: [{rule: not-ready, evidence: {reason: FallbackExists}}]}
  - delete: [Deployment/worker]
    merge: [{kind: ScaledObject, metadata: {name: worker}, status: {conditions: [{type: Ready, status: 'False'}]}}]
    expect: {diagnoses: [{rule: target-not-found, culprit: worker}]}
