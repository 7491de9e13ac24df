kind: Detection
name: cluster-down
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
let:
  ready: object.condition('Ready')
  annotations: object.?metadata.?annotations.orValue({})
# A cluster that has never had a primary is still being set up.
when: >-
  ready.?status.orValue('') == 'False' && object.?status.?readyInstances.orValue(0) == 0 &&
  object.?status.?currentPrimary.orValue('') != '' &&
  !(object.?status.?phase.orValue('') in ['Setting up primary', 'Upgrading Postgres major version']) &&
  annotations[?'cnpg.io/hibernation'].orValue('') != 'on' && annotations[?'cnpg.io/fencedInstances'].orValue('[]') == '[]'
for: 5m
since: ready.?lastTransitionTime.optMap(t, timestamp(t))
severity: critical
reason: PostgresDown
summary: No instance of a PostgreSQL cluster is ready.
advice: Run `kubectl cnpg status`, and read the primary's log. Do not delete its volumes.
evidence:
  primary: object.?status.?currentPrimary
  phase: object.?status.?phase
  phaseReason: object.?status.?phaseReason
---
kind: Detection
name: instances-not-ready
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
let:
  ready: object.condition('Ready')
  readyInstances: object.?status.?readyInstances.orValue(0)
when: >-
  ready.?status.orValue('') == 'False' && readyInstances > 0 && readyInstances < object.?spec.?instances.orValue(1) &&
  object.?status.?phase.orValue('') in ['Waiting for the instances to become active', 'Cluster in healthy state'] &&
  object.?metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('[]') == '[]'
for: 15m
since: ready.?lastTransitionTime.optMap(t, timestamp(t))
severity: warning
reason: InstancesNotReady
summary: A PostgreSQL cluster has fewer ready instances than it should, and may not survive a failover.
advice: Run `kubectl cnpg status`. A replica that cannot catch up can be rebuilt with `kubectl cnpg destroy`.
evidence:
  ready: readyInstances
  instances: object.?spec.?instances
---
kind: Detection
name: failing-over
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
when: object.?status.?phase.orValue('') == 'Failing over'
severity: warning
reason: FailingOver
summary: A PostgreSQL cluster has lost its primary, and takes no writes until a replica is promoted.
advice: This should take under a minute. If it lasts, read the log of the instance that is being promoted.
evidence:
  from: object.?status.?currentPrimary
  to: object.?status.?targetPrimary
---
kind: Query
name: instances
list: {apiVersion: v1, kind: Pod, labels: "{'cnpg.io/cluster': object.?metadata.?name.orValue(''), 'cnpg.io/podRole': 'instance'}"}
---
kind: Diagnosis
name: instance-unschedulable
explains: [cluster-down, instances-not-ready, failing-over]
with: {instances: instances}
let:
  unplaced: instances.filter(p, p.condition('PodScheduled').?status.orValue('') == 'False')
when: unplaced.size() > 0
cause: InstanceUnschedulable
summary: No node can take one of the instances.
advice: An instance must run where its volume is, and anti-affinity may keep it from the others' nodes. Bring back or add such a node.
culprit: unplaced[0]
evidence:
  message: unplaced[0].condition('PodScheduled').?message
---
kind: Diagnosis
name: volumes-unusable
explains: [cluster-down, instances-not-ready]
when: object.?status.?unusablePVC.orValue([]).size() > 0
cause: VolumeMissing
summary: An instance has lost one of its claims, so the others cannot be used.
advice: Restore the missing claim. If the instance is a replica, `kubectl cnpg destroy` rebuilds it from the primary.
culprit: "{'apiVersion': 'v1', 'kind': 'PersistentVolumeClaim', 'name': object.?status.?unusablePVC[?0].orValue('')}"
