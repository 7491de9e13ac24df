kind: Action
name: set-max-replicas
description: Raises a ScaledObject's maximum.
resource: {apiVersion: keda.sh/v1alpha1, kind: ScaledObject}
params:
  type: object
  required: [replicas]
  additionalProperties: false
  properties:
    replicas: {type: integer}
when:
  - expression: '!mayNotGrow()'
    message: The ScaledObject is paused, so a new maximum would have no effect.
  - expression: owners().size() == 0
    message: Another object owns this ScaledObject and would put its own value back.
patch:
  - setInteger:
      path: spec.maxReplicaCount
      value: $replicas
      min: 1
      max: 200
      maxStep: 20
      direction: increase
      default: 100 # KEDA's code has this default; its CRD does not
check: autoscaler-follows
cooldown: 30m
---
kind: Query
name: managed-autoscaler
get: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: object.?status.?hpaName}
---
kind: Check
name: autoscaler-follows
with: {hpa: managed-autoscaler}
succeeds:
  - expression: hpa.?spec.?maxReplicas.orValue(0) == params.replicas
    message: KEDA has not given its HorizontalPodAutoscaler the new maximum.
stableFor: 1m
timeout: 10m
---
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
