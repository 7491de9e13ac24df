kind: Detection
name: reconcile-aborted
resource:
  - {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation}
  - {apiVersion: clickhouse-keeper.altinity.com/v1, kind: ClickHouseKeeperInstallation}
with: {hosts: hosts}
let:
  unready: hosts.filter(p, !isReady(p))
when: object.?status.?status.orValue('') == 'Aborted' && !isOn(object.?spec.?suspend)
severity: warning
reason: ReconcileAborted
summary: The operator gave up on a change, so some hosts may still run the old configuration.
advice: Mend the spec or the host that did not start. To try the same spec again, give `spec.taskID` a new value.
symptomOf: {objects: unready}
evidence:
  error: object.?status.?error.or(object.?status.?errors[?0])
  hostsCompleted: object.?status.?hostsCompleted
  hosts: object.?status.?hosts
---
kind: Query
name: hosts
list:
  apiVersion: v1
  kind: Pod
  labels: >-
    {object.kind == 'ClickHouseInstallation' ? 'clickhouse.altinity.com/chi' : 'clickhouse-keeper.altinity.com/chk':
      object.?metadata.?name.orValue('')}
---
kind: Detection
name: shard-down
resource: {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation}
with: {hosts: hosts}
let:
  replicas: "hosts.map(p, shardOf(p) != '', {'shard': shardOf(p), 'ready': isReady(p), ?'since': changedAt(p)})"
  serving: replicas.filter(r, r.ready == true).map(r, r.shard)
  lost: replicas.filter(r, !(r.shard in serving))
  unready: hosts.filter(p, shardOf(p) != '' && !(shardOf(p) in serving))
when: isSettled() && !isOn(object.?spec.?stop) && lost.size() > 0
for: 5m
since: changesOf(unready).last()
severity: critical
reason: ShardDown
summary: No replica of a ClickHouse shard is ready, so queries that need its data fail.
advice: Bring back one of the shard's Pods. A server with many parts can take minutes to load them.
symptomOf: {objects: unready}
evidence:
  shards: lost.map(r, r.shard).distinct()
---
kind: Detection
name: keeper-quorum-lost
resource: {apiVersion: clickhouse-keeper.altinity.com/v1, kind: ClickHouseKeeperInstallation}
with: {hosts: hosts}
let:
  unready: hosts.filter(p, !isReady(p))
when: isSettled() && unready.size() > 0 && unready.size() * 2 >= hosts.size()
for: 2m
since: changesOf(unready)[?((hosts.size() - 1) / 2)]
severity: critical
reason: KeeperQuorumLost
summary: Half or more of a Keeper ensemble is not ready, so the replicated tables that use it are read-only.
advice: Bring back the Pods that are down, with their volumes. Do not scale the ensemble while it has no quorum.
symptomOf: {objects: unready}
evidence:
  unready: unready.map(p, p.metadata.name)
---
kind: Diagnosis
name: host-unschedulable
explains: [reconcile-aborted, shard-down, keeper-quorum-lost]
let:
  unplaced: unready.filter(p, p.condition('PodScheduled').?status.orValue('') == 'False')
when: unplaced.size() > 0
cause: HostUnschedulable
summary: No node can take one of the hosts.
advice: Check the pod template's requests and `podDistribution`, and the zone of the host's volume.
culprit: unplaced[0]
evidence:
  message: unplaced[0].condition('PodScheduled').?message
---
kind: Diagnosis
name: host-crashing
explains: [reconcile-aborted, shard-down, keeper-quorum-lost]
let:
  crashing: >-
    unready.filter(p, p.?status.?containerStatuses.orValue([]).exists(c, c.?state.?waiting.?reason.orValue('') == 'CrashLoopBackOff'))
  pod: crashing[0].metadata.name
when: crashing.size() > 0
cause: HostCrashing
summary: The server on one of the hosts keeps exiting.
advice: Read its previous log. ClickHouse refuses to start on a setting that it does not know, or on too many broken parts.
culprit: crashing[0]
commands: [kubectl logs $pod -n $namespace --previous]
---
kind: Query
name: read-only-tables
# Where Prometheus scrapes the operator from another namespace, it renames the operator's own label.
promql:
  template: >-
    max by (namespace, chi, hostname) (label_replace(
      min_over_time(chi_clickhouse_metric_ReadonlyReplica[5m]), "namespace", "$1", "exported_namespace", "(.+)"))
  match: {namespace: object.?metadata.?namespace, chi: object.?metadata.?name}
---
kind: Detection
name: replicas-read-only
resource: {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation}
with: {tables: read-only-tables}
let:
  affected: tables.filter(sample, sample.value > 0.0)
when: isSettled() && affected.size() > 0
severity: warning
reason: ReplicasReadOnly
summary: Replicated tables have been read-only for five minutes, and refuse inserts.
advice: Check that the host reaches Keeper or ZooKeeper. If the tables' metadata there was lost, run `SYSTEM RESTORE REPLICA`.
symptomOf: {objects: keepers(), reasons: [KeeperQuorumLost]}
evidence:
  hosts: affected.map(sample, sample.labels[?'hostname'].orValue(''))
