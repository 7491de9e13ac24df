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
