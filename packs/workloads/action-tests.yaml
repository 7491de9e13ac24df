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
---
kind: Test
name: a-rollout-that-waits-on-a-kill-does-not-block-a-raise
files: [fixtures/actions.yaml]
steps:
  - merge:
      - {kind: Deployment, metadata: {name: web}, status: {replicas: 3, updatedReplicas: 1}}
      - kind: Pod
        metadata: {name: web-old}
        status: {containerStatuses: [{name: app, state: {terminated: {reason: OOMKilled, finishedAt: '2025-12-31T23:59:00Z'}}}]}
  - apply: {action: set-memory-limit, params: {container: app, limit: 512Mi}}
    expect: {check: pending}
---
kind: Test
name: a-statefulset-gets-more-memory
files: [fixtures/sets.yaml]
steps:
  - apply: set-statefulset-memory-limit
    merge: [{kind: StatefulSet, metadata: {name: cache}, status: {observedGeneration: 2, updatedReplicas: 0}}]
  - after: 11m
    expect: {check: pending}
  - merge: [{kind: StatefulSet, metadata: {name: cache}, status: {updatedReplicas: 1}}]
  - after: 10m
    expect: {check: passed}
---
kind: Test
name: a-daemonset-that-is-killed-again-fails-the-check
files: [fixtures/sets.yaml]
steps:
  - apply: set-daemonset-memory-limit
    merge:
      - {kind: DaemonSet, metadata: {name: shipper}, status: {observedGeneration: 2}}
      - {kind: Pod, metadata: {name: shipper-x}, spec: {containers: [{name: app, resources: {limits: {memory: 96Mi}}}]}}
    expect: {check: failed}
---
kind: Test
name: sets-are-restarted-only-if-they-roll
files: [fixtures/sets.yaml]
steps:
  - apply: {action: restart-daemonset}
    merge: [{kind: DaemonSet, metadata: {name: shipper}, status: {observedGeneration: 2}}]
  - after: 1m
    expect: {check: passed}
  - merge: [{kind: StatefulSet, metadata: {name: cache}, spec: {updateStrategy: {type: OnDelete}}}]
  - apply: {action: restart-statefulset}
    expect:
      refused:
        - {action: restart-statefulset, reason: precondition}
        - {action: set-statefulset-memory-limit, reason: precondition}
