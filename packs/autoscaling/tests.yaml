kind: Test
name: autoscalers-that-cannot-scale
files: [fixtures/autoscalers.yaml]
expect:
  findings:
    - {rule: pinned-at-max, name: pinned}
    - {rule: cannot-scale, name: no-target}
    - {rule: cannot-scale, name: no-request}
    - {rule: cannot-scale, name: no-metrics}
    - {rule: cannot-scale, name: shared}
  pending: []
  diagnoses:
    - {rule: maximum-too-low, name: pinned, params: {replicas: 15}}
    - {rule: target-missing, name: no-target}
    - {rule: request-missing, name: no-request, culprit: web}
    - {rule: metrics-unavailable, name: no-metrics}
    - {rule: target-shared, name: shared}
---
kind: Test
name: budgets-that-block-drains
files: [fixtures/budgets.yaml]
expect:
  findings:
    - {rule: budget-violated, name: violated}
    - {rule: budget-allows-nothing, name: tight}
    - {rule: budget-broken, name: broken}
  pending: []
---
kind: Test
name: the-time-at-the-maximum-counts-from-the-last-scaling
files: [fixtures/actions.yaml]
steps:
  - merge:
      - kind: HorizontalPodAutoscaler
        metadata: {name: web}
        status:
          lastScaleTime: '2026-01-01T00:00:00Z'
          conditions: [{type: ScalingLimited, status: 'True', reason: TooManyReplicas, lastTransitionTime: '2025-12-01T00:00:00Z'}]
    expect: {findings: [], pending: [{rule: pinned-at-max}]}
  - after: 15m
    expect: {diagnoses: [{rule: maximum-too-low, params: {replicas: 15}}]}
  - merge:
      - kind: HorizontalPodAutoscaler
        metadata: {name: web, ownerReferences: [{apiVersion: example.com/v1, kind: Shop, name: main, uid: u1}]}
    expect:
      diagnoses: [{rule: maximum-too-low, evidence: {owner: Shop/main}}]
      refused: [{rule: maximum-too-low, reason: precondition}]
---
kind: Test
name: an-autoscaler-follows-its-pods-and-its-metrics-api
packs: [workloads, cluster]
now: 2025-12-31T23:45:00Z
files: [fixtures/actions.yaml]
steps:
  - after: 15m
    files: [fixtures/crashing.yaml]
    expect: {diagnoses: [{rule: maximum-too-low}]}
  - after: 5m
    expect: {findings: [{rule: pinned-at-max, symptomOf: [Pod/web-1]}], diagnoses: [{rule: replicas-failing}]}
  - merge:
      - kind: HorizontalPodAutoscaler
        metadata: {name: web}
        status: {conditions: [{type: ScalingActive, status: 'False', reason: FailedGetResourceMetric, message: no metrics returned}]}
    expect: {findings: [{rule: cannot-scale, symptomOf: [Pod/web-1]}], diagnoses: [{rule: no-pod-to-measure}]}
  - merge:
      - kind: HorizontalPodAutoscaler
        metadata: {name: web}
        status:
          conditions:
            - {type: ScalingActive, status: 'False', reason: FailedGetResourceMetric, message: the server is currently unable to handle the request}
    objects:
      - apiVersion: apiregistration.k8s.io/v1
        kind: APIService
        metadata: {name: v1beta1.metrics.k8s.io}
        status: {conditions: [{type: Available, status: 'False'}]}
    expect: {findings: [{rule: cannot-scale, symptomOf: [APIService/v1beta1.metrics.k8s.io]}], diagnoses: [{rule: metrics-api-down}]}
  - merge:
      - kind: HorizontalPodAutoscaler
        metadata: {name: web}
        status:
          conditions:
            - {type: ScalingActive, status: 'False', reason: FailedGetResourceMetric, message: the server could not find the requested resource}
    expect: {diagnoses: [{rule: metrics-unavailable, cause: MetricsAPIMissing}]}
---
kind: Test
name: a-budget-with-no-slack-is-timed-by-its-pods
packs: [workloads]
files: [fixtures/crashing.yaml]
objects:
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web, namespace: shop}
    spec: {selector: {matchLabels: {app: web}}}
    status:
      expectedPods: 1
      desiredHealthy: 1
      currentHealthy: 0
      conditions: [{type: DisruptionAllowed, status: 'False', lastTransitionTime: '2025-12-01T00:00:00Z'}]
expect: {pending: [{rule: budget-violated}]}
steps:
  - after: 10m
    expect:
      findings: [{rule: budget-violated, symptomOf: [Pod/web-1]}, {rule: budget-allows-nothing}]
      diagnoses: [{rule: guarded-pods-failing}]
  - delete: [Pod/web-1]
    merge:
      - kind: Deployment
        metadata: {name: web}
        status: {replicas: 0, conditions: [{type: Available, status: 'False', lastTransitionTime: '2025-12-31T00:00:00Z'}]}
    expect: {findings: [{rule: budget-violated, symptomOf: [Deployment/web]}, {rule: budget-allows-nothing}]}
