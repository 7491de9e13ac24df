kind: Detection
name: budget-violated
resource: {apiVersion: policy/v1, kind: PodDisruptionBudget}
let:
  healthy: object.?status.?currentHealthy.orValue(0)
  desired: object.?status.?desiredHealthy.orValue(0)
when: object.fresh() && object.?status.?expectedPods.orValue(0) > 0 && healthy < desired
for: 10m
since: object.condition('DisruptionAllowed').?lastTransitionTime.optMap(t, timestamp(t))
severity: warning
reason: InsufficientPods
summary: Fewer pods are healthy than a disruption budget demands, so drains of their nodes hang.
advice: Look at the findings for the pods that it selects, or add replicas.
evidence: {healthy: healthy, desired: desired}
---
kind: Detection
name: budget-broken
resource: {apiVersion: policy/v1, kind: PodDisruptionBudget}
let:
  allowed: object.condition('DisruptionAllowed')
when: allowed.?reason.orValue('') == 'SyncFailed'
severity: warning
reason: SyncFailed
summary: A disruption budget cannot be worked out, so it refuses every eviction.
advice: Select only pods whose controller can be scaled, or give `minAvailable` as a whole number.
evidence:
  message: allowed.?message
---
kind: Detection
name: budget-allows-nothing
resource: {apiVersion: policy/v1, kind: PodDisruptionBudget}
let:
  expected: object.?status.?expectedPods.orValue(0)
when: object.fresh() && expected > 0 && object.?status.?desiredHealthy.orValue(0) >= expected
severity: info # database operators do this on purpose, to guard a primary
reason: NoDisruptionAllowed
summary: A disruption budget allows no eviction even when all its pods are healthy.
advice: Add a replica or loosen the budget, or node drains will hang.
evidence: {pods: expected}
