kind: Action
name: set-max-replicas
description: Raises a HorizontalPodAutoscaler's maximum.
resource: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
params:
  type: object
  required: [replicas]
  additionalProperties: false
  properties:
    replicas: {type: integer}
when:
  - expression: owners().size() == 0
    message: Another object, such as a KEDA ScaledObject, owns this autoscaler and would put its own value back.
patch:
  - setInteger: {path: spec.maxReplicas, value: $replicas, min: 1, max: 200, maxStep: 20, direction: increase}
check: has-headroom
cooldown: 30m
---
kind: Check
name: has-headroom
succeeds:
  - expression: >-
      object.fresh() && (
        object.?status.?desiredReplicas.orValue(0) > before.spec.maxReplicas ||
        object.condition('ScalingLimited').optMap(c, c.?reason.orValue('') != 'TooManyReplicas').orValue(false))
    message: The autoscaler neither uses the new room nor says that it has enough.
stableFor: 1m
timeout: 15m
---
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
