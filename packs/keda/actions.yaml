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
