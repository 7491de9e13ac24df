kind: Action
name: set-memory-limit
description: Raises one container's memory limit and, to keep its QoS class, its request.
resource: {apiVersion: apps/v1, kind: Deployment}
params:
  type: object
  required: [container, limit]
  additionalProperties: false
  properties:
    container: {type: string}
    limit: {type: string}
    request: {type: string}
with: {pods: pods-of-workload}
when:
  - expression: replacesPods()
    message: The workload is paused, or its update strategy leaves pods as they are.
  - expression: '!isRolling() || waitsOnKill(pods, params.container)'
    message: A rollout is under way.
patch:
  - setQuantity:
      path: spec.template.spec.containers[name=$container].resources.limits.memory
      value: $limit
      min: 16Mi
      max: 8Gi
      maxFactor: 2
      direction: increase
  - setQuantity:
      path: spec.template.spec.containers[name=$container].resources.requests.memory
      value: $request
      min: 16Mi
      max: 8Gi
      maxFactor: 2
      direction: increase
check: memory-suffices
cooldown: 30m
---
kind: Action
name: set-replicas
description: Scales a Deployment, but never to or from zero.
resource: {apiVersion: apps/v1, kind: Deployment}
params:
  type: object
  required: [replicas]
  additionalProperties: false
  properties:
    replicas: {type: integer}
when:
  - expression: object.spec.?replicas.orValue(1) > 0
    message: The Deployment is scaled to zero.
patch:
  - setInteger: {path: spec.replicas, value: $replicas, min: 1, max: 50, maxStep: 5, default: 1}
check: rolled-out
cooldown: 5m
---
kind: Action
name: restart
description: Replaces a Deployment's pods, as `kubectl rollout restart` does.
resource: {apiVersion: apps/v1, kind: Deployment}
when:
  - expression: replacesPods()
    message: The workload is paused, or its update strategy leaves pods as they are.
patch:
  - stampAnnotation:
      path: spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]
check: rolled-out
cooldown: 30m
---
kind: Action
name: set-statefulset-memory-limit
description: Raises one container's memory limit in a StatefulSet and, to keep its QoS class, its request.
resource: {apiVersion: apps/v1, kind: StatefulSet}
params:
  type: object
  required: [container, limit]
  additionalProperties: false
  properties:
    container: {type: string}
    limit: {type: string}
    request: {type: string}
with: {pods: pods-of-workload}
when:
  - expression: replacesPods()
    message: The workload is paused, or its update strategy leaves pods as they are.
  - expression: '!isRolling() || waitsOnKill(pods, params.container)'
    message: A rollout is under way.
patch:
  - setQuantity:
      path: spec.template.spec.containers[name=$container].resources.limits.memory
      value: $limit
      min: 16Mi
      max: 8Gi
      maxFactor: 2
      direction: increase
  - setQuantity:
      path: spec.template.spec.containers[name=$container].resources.requests.memory
      value: $request
      min: 16Mi
      max: 8Gi
      maxFactor: 2
      direction: increase
check: memory-suffices
cooldown: 30m
---
kind: Action
name: restart-statefulset
description: Replaces a StatefulSet's pods, as `kubectl rollout restart` does.
resource: {apiVersion: apps/v1, kind: StatefulSet}
when:
  - expression: replacesPods()
    message: The workload is paused, or its update strategy leaves pods as they are.
patch:
  - stampAnnotation:
      path: spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]
check: rolled-out
cooldown: 30m
---
kind: Action
name: set-daemonset-memory-limit
description: Raises one container's memory limit in a DaemonSet and, to keep its QoS class, its request.
resource: {apiVersion: apps/v1, kind: DaemonSet}
params:
  type: object
  required: [container, limit]
  additionalProperties: false
  properties:
    container: {type: string}
    limit: {type: string}
    request: {type: string}
with: {pods: pods-of-workload}
when:
  - expression: replacesPods()
    message: The workload is paused, or its update strategy leaves pods as they are.
  - expression: '!isRolling() || waitsOnKill(pods, params.container)'
    message: A rollout is under way.
patch:
  - setQuantity:
      path: spec.template.spec.containers[name=$container].resources.limits.memory
      value: $limit
      min: 16Mi
      max: 8Gi
      maxFactor: 2
      direction: increase
  - setQuantity:
      path: spec.template.spec.containers[name=$container].resources.requests.memory
      value: $request
      min: 16Mi
      max: 8Gi
      maxFactor: 2
      direction: increase
check: memory-suffices
cooldown: 30m
---
kind: Action
name: restart-daemonset
description: Replaces a DaemonSet's pods, as `kubectl rollout restart` does.
resource: {apiVersion: apps/v1, kind: DaemonSet}
when:
  - expression: replacesPods()
    message: The workload is paused, or its update strategy leaves pods as they are.
patch:
  - stampAnnotation:
      path: spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]
check: rolled-out
cooldown: 30m
