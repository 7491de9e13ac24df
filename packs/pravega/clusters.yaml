kind: Function
name: holds
params: [o, conditionType]
returns: o.condition(conditionType).?status.orValue('') == 'True'
---
kind: Detection
name: cluster-error
resource:
  - {apiVersion: pravega.pravega.io/*, kind: PravegaCluster}
  - {apiVersion: bookkeeper.pravega.io/*, kind: BookkeeperCluster}
  - {apiVersion: zookeeper.pravega.io/*, kind: ZookeeperCluster}
let:
  error: object.condition('Error')
# The error stays set during the rollback that mends it.
when: holds(object, 'Error') && !holds(object, 'RollbackInProgress')
severity: warning
reason: ClusterError
summary: The operator has stopped changing this cluster after an error.
advice: Read the operator's log.
evidence:
  reason: error.?reason
  message: error.?message
---
kind: Diagnosis
name: upgrade-failed
explains: [cluster-error]
when: error.?reason.orValue('') == 'UpgradeFailed'
cases:
  - when: object.kind == 'ZookeeperCluster'
    cause: UpgradeFailed
    summary: An upgrade made no progress for ten minutes, and this operator has no rollback.
    advice: Set the image's tag back to the last good version, and delete the Pod that is stuck on the new one.
  - cause: UpgradeFailed
    summary: An upgrade stopped part of the way, so the members may run different versions.
    advice: Set the version in the spec back to the last good one, which starts a rollback.
evidence:
  lastGoodVersion: object.?status.?versionHistory.orValue([]).last().or(object.?status.?currentVersion)
---
kind: Diagnosis
name: rollback-failed
explains: [cluster-error]
when: error.?reason.orValue('') == 'RollbackFailed'
cause: RollbackFailed
summary: The rollback of a failed upgrade has failed too, and the operator will not try again.
advice: Mend by hand the Pods that do not start on the old version.
---
kind: Detection
name: members-not-ready
resource:
  - {apiVersion: pravega.pravega.io/*, kind: PravegaCluster}
  - {apiVersion: bookkeeper.pravega.io/*, kind: BookkeeperCluster}
  - {apiVersion: zookeeper.pravega.io/*, kind: ZookeeperCluster}
let:
  podsReady: object.condition('PodsReady')
  # A ZookeeperCluster's status counts only the Pods that exist.
  wanted: math.greatest(object.?status.?replicas.orValue(0), dyn(object).?spec.?replicas.orValue(0))
when: >-
  podsReady.?status.orValue('') == 'False' && object.?status.?readyReplicas.orValue(0) < wanted &&
  !['Upgrading', 'RollbackInProgress', 'Error'].exists(name, holds(object, name))
for: 15m
# A condition that has never changed has no time, or an empty one.
since: podsReady.?lastTransitionTime.parseTime().or(object.?metadata.?creationTimestamp.parseTime())
severity: warning
reason: MembersNotReady
summary: Some members of the cluster are not ready.
advice: Pravega needs BookKeeper and its long-term storage, and both it and BookKeeper need ZooKeeper.
evidence:
  ready: object.?status.?readyReplicas
  replicas: wanted
  unready: object.?status.?members.?unready
---
kind: Query
name: zookeeper
get: {apiVersion: zookeeper.pravega.io/*, kind: ZookeeperCluster, name: name, namespace: 'host[?1]'}
---
kind: Diagnosis
name: zookeeper-down
explains: [members-not-ready]
with: {zookeeper: zookeeper}
let:
  # The ZooKeeper operator names an ensemble's Service NAME-client.
  host: object.?spec.?zookeeperUri.orValue('').split(':')[0].split('.')
  name: host[0].substring(0, host[0].size() - '-client'.size())
when: >-
  host[0].endsWith('-client') && zookeeper.?status.hasValue() &&
  zookeeper.?status.?readyReplicas.orValue(0) * 2 <= zookeeper.?spec.?replicas.orValue(3)
cause: ZooKeeperDown
summary: The ZooKeeper ensemble that the cluster uses has no quorum.
advice: Mend ZooKeeper first. The members cannot start without it.
culprit: zookeeper
evidence:
  ready: zookeeper.?status.?readyReplicas
---
kind: Query
name: unready-members
list:
  apiVersion: v1
  kind: Pod
  # The ZooKeeper operator lists a Pod that has no containers yet as ready.
  where: >-
    candidate.metadata.name in object.?status.?members.?ready.orValue([]) + object.?status.?members.?unready.orValue([]) &&
    !holds(candidate, 'Ready')
optional: true
---
kind: Diagnosis
name: members-failing
explains: [cluster-error, members-not-ready]
unless: [zookeeper-down]
with: {unready: unready-members}
when: unready.size() > 0
cause: PodsNotReady
summary: The Pods of some members are failing.
symptomOf: {objects: unready}
