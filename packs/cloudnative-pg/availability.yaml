# The operator leaves its phase healthy, and Ready True, while an instance runs but is not ready.
# So these rules count instances, and take their times from the pods.
kind: Detection
name: cluster-down
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
with: {instances: instances}
let:
  ready: object.condition('Ready')
  annotations: object.?metadata.?annotations.orValue({})
when: >-
  object.?status.?readyInstances.orValue(0) == 0 && hasHadPrimary() && !isStoppedOnPurpose() &&
  !(clusterPhase() in ['Setting up primary', 'Upgrading Postgres major version'])
for: 5m
since: lossesAmong(instances).last().or(falseSince(ready))
severity: critical
reason: PostgresDown
summary: No instance of a PostgreSQL cluster is ready.
advice: Read the primary's log. Do not delete its volumes.
commands: [kubectl cnpg status $name -n $namespace]
symptomOf: {objects: unreadyAmong(instances)}
evidence:
  primary: object.?status.?currentPrimary
  phase: object.?status.?phase
  phaseReason: object.?status.?phaseReason
---
kind: Detection
name: instances-not-ready
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
with: {instances: instances}
let:
  ready: object.condition('Ready')
  readyInstances: object.?status.?readyInstances.orValue(0)
  isDown: readyInstances == 0 && hasHadPrimary()
when: >-
  readyInstances < object.?spec.?instances.orValue(1) && !isDown && !isStoppedOnPurpose() &&
  clusterPhase() in ['Waiting for the instances to become active', 'Cluster in healthy state']
for: 15m
since: lossesAmong(instances).first().or(falseSince(ready))
severity: warning
reason: InstancesNotReady
summary: A PostgreSQL cluster has fewer ready instances than it should, and may not survive a failover.
advice: A replica that cannot catch up can be rebuilt with `kubectl cnpg destroy`.
commands: [kubectl cnpg status $name -n $namespace]
symptomOf: {objects: unreadyAmong(instances)}
evidence:
  ready: readyInstances
  instances: object.?spec.?instances
---
kind: Detection
name: failing-over
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
with: {instances: instances}
when: clusterPhase() == 'Failing over'
severity: warning
reason: FailingOver
summary: A PostgreSQL cluster has lost its primary, and takes no writes until a replica is promoted.
advice: This should take under a minute. If it lasts, read the log of the instance that is being promoted.
symptomOf: {objects: unreadyAmong(instances)}
evidence:
  from: object.?status.?currentPrimary
  to: object.?status.?targetPrimary
---
kind: Query
name: instances
list: {apiVersion: v1, kind: Pod, labels: "{'cnpg.io/cluster': object.?metadata.?name.orValue(''), 'cnpg.io/podRole': 'instance'}"}
optional: true
---
kind: Diagnosis
name: instance-unschedulable
explains: [cluster-down, instances-not-ready, failing-over]
let:
  unplaced: instances.filter(p, isFalse(p.condition('PodScheduled')))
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
