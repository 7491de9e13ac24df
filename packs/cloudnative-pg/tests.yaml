kind: Test
name: a-cluster-loses-its-instances
files: [fixtures/unschedulable.yaml]
expect: {findings: [], pending: [{rule: instances-not-ready}]}
steps:
  - after: 15m
    expect: {findings: [{rule: instances-not-ready}], diagnoses: [{rule: instance-unschedulable, culprit: db-3}]}
  - delete: [Pod/db-3]
    merge: [{kind: Cluster, metadata: {name: db}, status: {unusablePVC: [db-3-wal]}}]
    expect: {diagnoses: [{rule: volumes-unusable, culprit: db-3-wal}]}
  - merge: [{kind: Cluster, metadata: {name: db}, status: {phase: Failing over, unusablePVC: null}}]
    expect: {findings: [{rule: failing-over}]}
  - merge: [{kind: Cluster, metadata: {name: db}, status: {phase: Not enough disk space, readyInstances: null}}]
    expect:
      findings: [{rule: cluster-down, severity: critical}, {rule: cluster-stuck}]
      diagnoses: [{rule: disk-full}, {rule: disk-full}]
---
kind: Test
name: a-cluster-that-is-down-on-purpose
now: 2026-01-02T00:00:00Z
files: [fixtures/unschedulable.yaml]
steps:
  - merge: [{kind: Cluster, metadata: {name: db, annotations: {cnpg.io/hibernation: 'on'}}, status: {readyInstances: null}}]
    expect: {findings: [{rule: on-hold, evidence: {hold: hibernation}}]}
  - merge: [{kind: Cluster, metadata: {name: db, annotations: {cnpg.io/hibernation: 'off', cnpg.io/fencedInstances: '["*"]'}}}]
    expect: {findings: [{rule: on-hold, evidence: {hold: fencing}}]}
  - merge: [{kind: Cluster, metadata: {name: db, annotations: null}, status: {phase: Setting up primary}}]
    expect: {findings: [{rule: operation-slow, severity: info}]}
---
kind: Test
name: backups-and-plugins-fail-beside-a-running-database
files: [fixtures/healthy.yaml]
expect: {findings: [], pending: []}
steps:
  - merge:
      - kind: Cluster
        metadata: {name: db}
        status:
          phase: Cluster cannot proceed to reconciliation due to an unknown plugin being required
          conditions:
            - {type: ContinuousArchiving, status: 'False', lastTransitionTime: '2025-12-31T23:00:00Z'}
            - {type: LastBackupSucceeded, status: 'False', reason: LastBackupFailed}
    expect:
      findings: [{rule: cluster-stuck}, {rule: archiving-failing}, {rule: backup-failed}]
      diagnoses: [{rule: plugin-unavailable}, {rule: archive-unreachable}]
---
kind: Test
name: the-pods-say-what-a-healthy-phase-does-not
packs: [workloads]
files: [fixtures/healthy.yaml]
objects:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: shop, name: db-1, labels: {cnpg.io/cluster: db, cnpg.io/podRole: instance}}
    spec: {containers: [{name: postgres}]}
    status:
      phase: Running
      conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-01-01T00:00:00Z'}]
      containerStatuses: [{name: postgres, ready: false, state: {running: {}}}]
steps:
  - merge: [{kind: Cluster, metadata: {name: db}, status: {readyInstances: null}}]
    expect: {findings: [], pending: [{rule: cluster-down}]}
  - after: 5m
    expect: {findings: [{rule: cluster-down, symptomOf: [Pod/db-1]}]}
  - after: 10m
    merge: [{kind: Cluster, metadata: {name: db}, status: {readyInstances: 2}}]
    expect: {findings: [{rule: instances-not-ready, symptomOf: [Pod/db-1]}]}
  - merge: [{kind: Cluster, metadata: {name: db, deletionTimestamp: '2026-01-01T00:15:00Z'}}]
    expect: {findings: [], pending: []}
