kind: Detection
name: cluster-error
resource:
  - {apiVersion: pravega.pravega.io/*, kind: PravegaCluster}
  - {apiVersion: bookkeeper.pravega.io/*, kind: BookkeeperCluster}
  - {apiVersion: zookeeper.pravega.io/*, kind: ZookeeperCluster}
let:
  error: object.condition('Error')
# The error stays set during the rollback that mends it.
when: error.?status.orValue('') == 'True' && object.condition('RollbackInProgress').?status.orValue('') != 'True'
severity: warning
reason: ClusterError
summary: The operator has stopped changing this cluster after an error.
advice: Look at the findings for its Pods, and at the operator's log.
evidence:
  reason: error.?reason
  message: error.?message
---
kind: Diagnosis
name: upgrade-failed
explains: [cluster-error]
when: error.?reason.orValue('') == 'UpgradeFailed'
cause: UpgradeFailed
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
when: >-
  podsReady.?status.orValue('') == 'False' &&
  object.?status.?readyReplicas.orValue(0) < object.?status.?replicas.orValue(0) &&
  !['Upgrading', 'RollbackInProgress', 'Error'].exists(name, object.condition(name).?status.orValue('') == 'True')
for: 15m
# A condition that has never changed has no time, or an empty one.
since: >-
  optional.ofNonZeroValue(podsReady.?lastTransitionTime.orValue('')).or(object.?metadata.?creationTimestamp)
    .optMap(t, timestamp(t))
severity: warning
reason: MembersNotReady
summary: Some members of the cluster are not ready.
advice: Look at the findings for those Pods. Pravega needs BookKeeper and its long-term storage, and both it and BookKeeper need ZooKeeper.
evidence:
  ready: object.?status.?readyReplicas
  replicas: object.?status.?replicas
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
