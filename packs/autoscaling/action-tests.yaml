kind: Test
name: a-raised-maximum-is-used
files: [fixtures/actions.yaml]
steps:
  - apply: {action: set-max-replicas, params: {replicas: 15}}
    after: 5m
    expect: {check: pending}
  - merge: [{kind: HorizontalPodAutoscaler, metadata: {name: web}, status: {desiredReplicas: 14}}]
  - after: 1m
    expect: {check: passed}
---
kind: Test
name: an-unused-maximum-times-out
files: [fixtures/actions.yaml]
steps:
  - apply: {action: set-max-replicas, params: {replicas: 15}}
    after: 16m
    expect: {check: timedOut}
---
kind: Test
name: an-owned-autoscaler-is-left-to-its-owner
files: [fixtures/actions.yaml]
steps:
  - merge:
      - kind: HorizontalPodAutoscaler
        metadata:
          name: web
          ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: web, uid: u1, controller: true}]
  - apply: {action: set-max-replicas, params: {replicas: 15}}
    expect: {refused: [{action: set-max-replicas, reason: precondition}]}
