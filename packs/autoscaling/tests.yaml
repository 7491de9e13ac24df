kind: Test
name: autoscalers-that-cannot-scale
files: [fixtures/autoscalers.yaml]
expect:
  findings:
    - {rule: pinned-at-max, name: pinned}
    - {rule: cannot-scale, name: no-target}
    - {rule: cannot-scale, name: no-request}
    - {rule: cannot-scale, name: no-metrics}
  pending: []
  diagnoses:
    - {rule: maximum-too-low, name: pinned, params: {replicas: 15}}
    - {rule: target-missing, name: no-target}
    - {rule: request-missing, name: no-request, culprit: web}
    - {rule: metrics-unavailable, name: no-metrics}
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
