kind: Test
name: a-shard-is-down-with-its-last-replica
files: [fixtures/installation.yaml]
steps:
  - merge: [{kind: Pod, metadata: {name: events-0-0}, status: {conditions: [{type: PodScheduled, status: 'False'}]}}]
    expect: {findings: [], pending: []}
  - merge: [{kind: Pod, metadata: {name: events-0-1}, status: {conditions: [{type: Ready, status: 'False'}]}}]
    expect: {findings: [], pending: [{rule: shard-down}]}
  - after: 5m
    expect:
      findings: [{rule: shard-down, evidence: {shards: [main/0]}}]
      diagnoses: [{rule: host-unschedulable, culprit: events-0-0}]
  - merge: [{kind: ClickHouseInstallation, metadata: {name: events}, status: {status: InProgress}}]
    expect: {findings: [], pending: []}
---
kind: Test
name: an-aborted-change-counts-unless-suspended
packs: [workloads]
files: [fixtures/installation.yaml]
steps:
  - merge:
      - {kind: ClickHouseInstallation, metadata: {name: events}, status: {status: Aborted, errors: [host did not start]}}
      - kind: Pod
        metadata: {name: events-0-0}
        status:
          conditions: [{type: Ready, status: 'False'}]
          containerStatuses: [{name: server, state: {waiting: {reason: CrashLoopBackOff}}}]
    expect:
      findings: [{rule: reconcile-aborted, evidence: {error: host did not start}, symptomOf: [Pod/events-0-0]}]
      diagnoses: [{rule: host-crashing, culprit: events-0-0}]
  - merge: [{kind: ClickHouseInstallation, metadata: {name: events}, spec: {suspend: 'Yes'}}]
    expect: {findings: []}
---
kind: Test
name: keeper-survives-the-loss-of-a-minority
now: 2026-01-01T01:00:00Z
files: [fixtures/keeper.yaml]
steps:
  - merge: [{kind: Pod, metadata: {name: keeper-0}, status: {conditions: [{type: Ready, status: 'False'}]}}]
    expect: {findings: [], pending: []}
  - merge:
      - {kind: Pod, metadata: {name: keeper-1}, status: {conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-01-01T01:00:00Z'}]}}
    expect: {findings: [], pending: [{rule: keeper-quorum-lost}]}
  - after: 2m
    expect: {findings: [{rule: keeper-quorum-lost}]}
---
kind: Test
name: read-only-tables
files: [fixtures/installation.yaml]
answers: {read-only-tables: [{labels: {namespace: data, chi: events, hostname: events-0-0}, value: 0}]}
expect: {findings: []}
steps:
  - answers: {read-only-tables: [{labels: {namespace: data, chi: events, hostname: events-0-0}, value: 4}]}
    expect: {findings: [{rule: replicas-read-only, evidence: {hosts: [events-0-0]}}]}
---
kind: Test
name: read-only-tables-follow-from-their-keeper
now: 2026-01-01T01:00:00Z
files: [fixtures/installation.yaml, fixtures/keeper.yaml]
answers: {read-only-tables: [{labels: {namespace: data, chi: events}, value: 4}]}
steps:
  - merge:
      - {kind: ClickHouseInstallation, metadata: {name: events}, spec: {configuration: {zookeeper: {nodes: [{host: keeper-keeper.data.svc}]}}}}
      - {kind: Pod, metadata: {name: keeper-0}, status: {conditions: [{type: Ready, status: 'False'}]}}
      - {kind: Pod, metadata: {name: keeper-1}, status: {conditions: [{type: Ready, status: 'False'}]}}
    expect: {findings: [{rule: keeper-quorum-lost}, {rule: replicas-read-only, symptomOf: [ClickHouseKeeperInstallation/keeper]}]}
