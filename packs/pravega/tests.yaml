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
---
kind: Test
name: a-cluster-follows-from-its-pods
packs: [workloads]
files: [fixtures/healthy.yaml]
objects:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: data, name: zk-2}
    spec: {containers: [{name: zookeeper}]}
    status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}
steps:
  - merge:
      - kind: ZookeeperCluster
        metadata: {name: zk}
        status: {replicas: 2, readyReplicas: 2, conditions: [{type: PodsReady, status: 'False', lastTransitionTime: '2025-12-31T00:00:00Z'}]}
    expect: {findings: [{rule: members-not-ready, evidence: {replicas: 3}}], diagnoses: []}
  - merge: [{kind: ZookeeperCluster, metadata: {name: zk}, status: {replicas: 3, members: {ready: [zk-0, zk-1, zk-2]}}}]
    expect: {findings: [{rule: members-not-ready, symptomOf: [Pod/zk-2]}], diagnoses: [{rule: members-failing}]}
