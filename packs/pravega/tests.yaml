kind: Test
name: members-wait-for-zookeeper
files: [fixtures/healthy.yaml]
expect: {findings: [], pending: []}
steps:
  - merge:
      - kind: PravegaCluster
        metadata: {name: streams}
        status: {readyReplicas: 1, conditions: [{type: PodsReady, status: 'False', lastTransitionTime: ''}]}
    expect: {findings: [], pending: [{rule: members-not-ready}]}
  - after: 15m
    expect: {findings: [{rule: members-not-ready}], diagnoses: []}
  - merge: [{kind: ZookeeperCluster, metadata: {name: zk}, status: {readyReplicas: 1}}]
    expect: {diagnoses: [{rule: zookeeper-down, culprit: zk}]}
  - merge: [{kind: PravegaCluster, metadata: {name: streams}, spec: {zookeeperUri: 'zk:2181'}}]
    expect: {findings: [{rule: members-not-ready}], diagnoses: []}
---
kind: Test
name: an-upgrade-fails-and-is-rolled-back
files: [fixtures/healthy.yaml]
steps:
  - merge: [{kind: PravegaCluster, metadata: {name: streams}, status: {conditions: [{type: Error, status: 'True', reason: UpgradeFailed}]}}]
    expect: {findings: [{rule: cluster-error}], diagnoses: [{rule: upgrade-failed, evidence: {lastGoodVersion: 0.13.0}}]}
  - merge:
      - kind: PravegaCluster
        metadata: {name: streams}
        status:
          readyReplicas: 3
          conditions: [{type: Error, status: 'True'}, {type: RollbackInProgress, status: 'True'}, {type: PodsReady, status: 'False'}]
    expect: {findings: [], pending: []}
  - merge: [{kind: PravegaCluster, metadata: {name: streams}, status: {conditions: [{type: Error, status: 'True', reason: RollbackFailed}]}}]
    expect: {diagnoses: [{rule: rollback-failed}]}
