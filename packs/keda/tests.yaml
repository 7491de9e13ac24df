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
  - merge: [{kind: ScaledObject, metadata: {name: worker, annotations: {autoscaling.keda.sh/paused: for the migration}}}]
    expect: {findings: [], pending: []}
  - merge: [{kind: ScaledObject, metadata: {name: worker, annotations: {autoscaling.keda.sh/paused: 'False'}}}]
    expect: {findings: [{rule: pinned-at-max}]}
  - merge: [{kind: ScaledObject, metadata: {name: worker, annotations: {autoscaling.keda.sh/paused-scale-out: '1'}}}]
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
    expect: {findings: [{rule: not-ready}], diagnoses: [{rule: trigger-failing, evidence: {triggers: null}}]}
  - merge:
      - kind: ScaledObject
        metadata: {name: worker}
        status: {conditions: [{type: Ready, status: 'True'}, {type: Fallback, status: 'True', reason: FallbackExists}]}
    expect: {findings: [{rule: not-ready, evidence: {reason: FallbackExists}}]}
  - delete: [Deployment/worker]
    merge: [{kind: ScaledObject, metadata: {name: worker}, status: {conditions: [{type: Ready, status: 'False'}]}}]
    expect: {diagnoses: [{rule: target-not-found, culprit: worker}]}
---
kind: Test
name: the-time-at-the-maximum-counts-from-the-last-scaling
files: [fixtures/pinned.yaml]
steps:
  - merge: [{kind: HorizontalPodAutoscaler, metadata: {name: keda-hpa-worker}, status: {lastScaleTime: '2025-12-31T23:59:00Z'}}]
    expect: {findings: [], pending: [{rule: pinned-at-max}]}
---
kind: Test
name: crashing-replicas-are-the-root
packs: [workloads]
files: [fixtures/pinned.yaml]
steps:
  - merge:
      - kind: Pod
        metadata: {name: worker-1}
        status:
          conditions: [{type: Ready, status: 'False', lastTransitionTime: '2025-12-31T23:00:00Z'}]
          containerStatuses: [{name: worker, state: {waiting: {reason: CrashLoopBackOff}}}]
    expect: {findings: [{rule: pinned-at-max, symptomOf: [Pod/worker-1]}], diagnoses: [{rule: replicas-failing}]}
---
kind: Test
name: an-autoscaler-with-no-metrics
files: [fixtures/pinned.yaml]
steps:
  - merge:
      - kind: ScaledObject
        metadata: {name: worker}
        status: {conditions: [{type: Ready, status: 'False', reason: HPAMetricsUnavailable}]}
      - kind: HorizontalPodAutoscaler
        metadata:
          name: keda-hpa-worker
          ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: worker, uid: u1, controller: true}]
        status:
          conditions:
            - {type: ScalingActive, status: 'False', reason: FailedGetExternalMetric, lastTransitionTime: '2026-01-01T00:00:00Z'}
            - {type: ScalingLimited, status: 'True', reason: TooManyReplicas, lastTransitionTime: '2025-12-31T23:00:00Z'}
    expect: {findings: [], pending: [{rule: metrics-unavailable}]}
  - after: 5m
    expect: {findings: [{rule: metrics-unavailable, symptomOf: [HorizontalPodAutoscaler/keda-hpa-worker]}], diagnoses: []}
  - merge: [{kind: ScaledObject, metadata: {name: worker}, status: {conditions: [{type: Ready, status: 'False', reason: TriggerError}]}}]
    expect:
      findings: [{rule: not-ready}, {rule: autoscaling/cannot-scale, symptomOf: [ScaledObject/worker]}]
      diagnoses: [{rule: trigger-failing}, {rule: scaler-failing}]
