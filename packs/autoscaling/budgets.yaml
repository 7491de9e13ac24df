kind: Detection
name: budget-violated
resource: {apiVersion: policy/v1, kind: PodDisruptionBudget}
with: {pods: guarded-pods}
let:
  healthy: object.?status.?currentHealthy.orValue(0)
  desired: object.?status.?desiredHealthy.orValue(0)
  # A budget with no slack never allows a disruption, so only its pods know when it fell short.
  firstLoss: >-
    desired < object.status.expectedPods ? optional.none() :
    unreadyAmong(pods).map(p, unreadySince(p)).unwrapOpt().sort().first()
when: object.fresh() && object.?status.?expectedPods.orValue(0) > 0 && healthy < desired
for: 10m
since: firstLoss.or(changedAt(object.condition('DisruptionAllowed')))
severity: warning
reason: InsufficientPods
summary: Fewer pods are healthy than a disruption budget demands, so drains of their nodes hang.
advice: Bring back the pods that it selects, or add replicas.
evidence: {healthy: healthy, desired: desired}
---
kind: Query
name: guarded-pods
list: {apiVersion: v1, kind: Pod, selector: object.?spec.?selector}
optional: true
---
kind: Function
name: isGuardedAndShort
params: [workload]
returns: >-
  workload.spec.?template.matchesSelector(object.?spec.?selector) &&
  workload.?status.?replicas.orValue(0) < workload.spec.?replicas.orValue(1)
---
kind: Query
name: short-deployments
list: {apiVersion: apps/v1, kind: Deployment, where: isGuardedAndShort(candidate)}
optional: true
---
kind: Query
name: short-statefulsets
list: {apiVersion: apps/v1, kind: StatefulSet, where: isGuardedAndShort(candidate)}
optional: true
---
kind: Diagnosis
name: guarded-pods-failing
explains: [budget-violated]
with: {deployments: short-deployments, statefulSets: short-statefulsets}
let:
  failing: unreadyAmong(pods) + deployments + statefulSets
when: failing.size() > 0
cause: PodsNotReady
summary: Pods that the budget selects are not ready, or have not been created.
symptomOf: {objects: failing}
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
