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
let:
  pods: object.?status.?replicas.orValue(0)
# Not while paused or rolling out: the check could not tell this change from the last.
when: "!object.spec.?paused.orValue(false) && object.?status.?updatedReplicas.orValue(pods) == pods"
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
when: object.spec.?replicas.orValue(1) > 0
patch:
  - setInteger: {path: spec.replicas, value: $replicas, min: 1, max: 50, maxStep: 5, default: 1}
check: rolled-out
cooldown: 5m
---
kind: Action
name: restart
description: Replaces a Deployment's pods, as `kubectl rollout restart` does.
resource: {apiVersion: apps/v1, kind: Deployment}
when: "!object.spec.?paused.orValue(false)"
patch:
  - stampAnnotation:
      path: spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]
check: rolled-out
cooldown: 30m
---
kind: Check
name: rolled-out
succeeds: >-
  object.fresh() &&
  [object.?status.?replicas, object.?status.?updatedReplicas, object.?status.?availableReplicas]
    .all(n, n.orValue(0) == object.spec.?replicas.orValue(1))
fails: object.condition('Progressing').?reason.orValue('') == 'ProgressDeadlineExceeded'
stableFor: 1m
timeout: 15m
---
kind: Query
name: pods-of-deployment
list: {apiVersion: v1, kind: Pod, selector: object.spec.selector}
---
kind: Check
name: memory-suffices
with: {pods: pods-of-deployment}
let:
  # Old pods may go on being killed until the rollout has replaced them.
  raised: >-
    pods.filter(pod, pod.spec.containers.exists(c, c.name == params.container &&
      quantity(string(c.?resources.?limits.?memory.orValue('0'))).compareTo(quantity(params.limit)) == 0))
  killed: >-
    raised.exists(pod, pod.?status.?containerStatuses.orValue([]).exists(c, c.name == params.container &&
      [c.?state.?terminated.?reason, c.?lastState.?terminated.?reason].exists(r, r.orValue('') == 'OOMKilled')))
succeeds: >-
  object.fresh() &&
  [object.?status.?replicas, object.?status.?updatedReplicas, object.?status.?availableReplicas]
    .all(n, n.orValue(0) == object.spec.?replicas.orValue(1))
fails: object.condition('Progressing').?reason.orValue('') == 'ProgressDeadlineExceeded' || killed
stableFor: 10m
timeout: 30m
---
kind: Test
name: a-raised-limit-holds
files: [fixtures/actions.yaml]
steps:
  - apply: {action: set-memory-limit, params: {container: app, limit: 384Mi, request: 384Mi}}
    expect: {check: pending}
  # The status is still that of the old generation, however long it lasts.
  - after: 11m
    expect: {check: pending}
  - merge: [{kind: Deployment, metadata: {name: web}, status: {observedGeneration: 2}}]
    expect: {check: pending}
  - after: 10m
    expect: {check: passed}
---
kind: Test
name: a-kill-under-the-new-limit-fails-the-check
files: [fixtures/actions.yaml]
steps:
  - apply: {action: set-memory-limit, params: {container: app, limit: 384Mi}}
    expect: {check: pending}
  - after: 5m
    merge: [{kind: Deployment, metadata: {name: web}, status: {observedGeneration: 2}}]
    objects:
      - apiVersion: v1
        kind: Pod
        metadata: {namespace: shop, name: web-new, labels: {app: web}}
        spec: {containers: [{name: app, resources: {limits: {memory: 384Mi}}}]}
        status: {containerStatuses: [{name: app, restartCount: 1, lastState: {terminated: {reason: OOMKilled}}}]}
    expect: {check: failed}
---
kind: Test
name: a-limit-is-raised-within-bounds-and-not-in-a-rollout
files: [fixtures/actions.yaml]
steps:
  - apply: {action: set-memory-limit, params: {container: app, limit: 513Mi}}
    expect: {refused: [{action: set-memory-limit, reason: step}]}
  - apply: {action: set-memory-limit, params: {container: app, limit: 200Mi}}
    expect: {refused: [{action: set-memory-limit, reason: direction}]}
  - apply: {action: set-memory-limit, params: {container: injected, limit: 384Mi}}
    expect: {refused: [{action: set-memory-limit, reason: noSuchElement}]}
  - merge: [{kind: Deployment, metadata: {name: web}, status: {replicas: 3, updatedReplicas: 1}}]
  - apply: {action: set-memory-limit, params: {container: app, limit: 384Mi}}
    expect: {refused: [{action: set-memory-limit, reason: precondition}]}
---
kind: Test
name: scaling-waits-for-the-new-pods
files: [fixtures/actions.yaml]
steps:
  - apply: {action: set-replicas, params: {replicas: 3}}
    merge: [{kind: Deployment, metadata: {name: web}, status: {observedGeneration: 2, replicas: 3, updatedReplicas: 3}}]
  - after: 5m
    expect: {check: pending}
  - merge: [{kind: Deployment, metadata: {name: web}, status: {availableReplicas: 3}}]
  - after: 1m
    expect: {check: passed}
---
kind: Test
name: a-workload-at-zero-is-not-woken
files: [fixtures/actions.yaml]
steps:
  - merge: [{kind: Deployment, metadata: {name: web}, spec: {replicas: 0}}]
  - apply: {action: set-replicas, params: {replicas: 1}}
    expect: {refused: [{action: set-replicas, reason: precondition}]}
---
kind: Test
name: a-stuck-restart-fails-its-check
files: [fixtures/actions.yaml]
steps:
  - apply: {action: restart}
    expect: {check: pending}
  - after: 10m
    merge:
      - kind: Deployment
        metadata: {name: web}
        status:
          observedGeneration: 2
          conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]
    expect: {check: failed}
