kind: Test
name: the-autoscaler-takes-the-new-maximum
files: [fixtures/actions.yaml]
steps:
  - apply: {action: set-max-replicas, params: {replicas: 120}}
    after: 2m
    expect: {check: pending}
  - merge: [{kind: HorizontalPodAutoscaler, metadata: {name: keda-hpa-worker}, spec: {maxReplicas: 120}}]
  - after: 1m
    expect: {check: passed}
---
kind: Test
name: an-absent-maximum-stands-for-100
files: [fixtures/actions.yaml]
steps:
  - apply: {action: set-max-replicas, params: {replicas: 100}}
    expect: {refused: [{action: set-max-replicas, reason: noChange}]}
  - apply: {action: set-max-replicas, params: {replicas: 121}}
    expect: {refused: [{action: set-max-replicas, reason: step}]}
---
kind: Test
name: a-paused-object-is-left-alone
files: [fixtures/actions.yaml]
steps:
  - merge: [{kind: ScaledObject, metadata: {name: worker, annotations: {autoscaling.keda.sh/paused-replicas: '0'}}}]
  - apply: {action: set-max-replicas, params: {replicas: 110}}
    expect: {refused: [{action: set-max-replicas, reason: precondition}]}
---
kind: Test
name: an-owned-object-is-left-to-its-owner
files: [fixtures/actions.yaml]
steps:
  - merge:
      - kind: ScaledObject
        metadata: {name: worker, ownerReferences: [{apiVersion: http.keda.sh/v1alpha1, kind: HTTPScaledObject, name: worker, uid: u1}]}
  - apply: {action: set-max-replicas, params: {replicas: 110}}
    expect: {refused: [{action: set-max-replicas, reason: precondition}]}
