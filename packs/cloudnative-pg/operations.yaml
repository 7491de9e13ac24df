kind: Detection
name: cluster-stuck
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
let:
  phase: clusterPhase()
# Phases are sentences, whose wording changes between releases.
when: phase.matches('unrecoverable|^Cluster cannot|^Unable to|[Ii]nvalid|upgrade failed|^Not enough disk space')
severity: warning
reason: ClusterStuck
summary: The operator cannot go on managing a PostgreSQL cluster until someone steps in.
advice: Mend what the phase and its reason name. The operator's log says more.
evidence:
  phase: phase
  phaseReason: object.?status.?phaseReason
---
kind: Diagnosis
name: disk-full
explains: [cluster-stuck, cluster-down]
when: clusterPhase() == 'Not enough disk space'
cause: DiskFull
summary: An instance has no room for its write-ahead log, so PostgreSQL is kept stopped.
advice: Expand the claim, and raise the Cluster's `storage` or `walStorage` size to match. Never delete WAL files.
evidence:
  archiving: object.condition('ContinuousArchiving').?status
---
kind: Diagnosis
name: plugin-unavailable
explains: [cluster-stuck]
when: phase.contains('plugin')
cases:
  - when: phase.contains('unknown plugin')
    cause: PluginUnavailable
    summary: The operator has not found a plugin that the Cluster names.
    advice: Check that the plugin runs in the operator's namespace, and that its Service and certificates are in place.
  - cause: PluginUnavailable
    summary: A plugin that the Cluster names returns errors.
    advice: Read the plugin's log, and check the resources that its parameters name.
evidence:
  plugins: object.?spec.?plugins.orValue([]).map(p, p.name)
---
kind: Detection
name: operation-slow
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
let:
  ready: object.condition('Ready')
# Restoring or cloning a large database takes hours, so this is only worth knowing.
when: >-
  isFalse(ready) && clusterPhase().matches(
    '^(Setting up|Creating|Upgrading|Online upgrade|Applying|Switchover|Promoting|Primary instance is being)')
for: 1h
since: falseSince(ready)
severity: info
reason: OperationSlow
summary: A PostgreSQL cluster has been setting up or changing its instances for over an hour.
advice: Read the log of its newest Job or Pod, to see whether it is making progress.
evidence:
  phase: object.?status.?phase
  phaseReason: object.?status.?phaseReason
---
kind: Detection
name: on-hold
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
let:
  annotations: object.?metadata.?annotations.orValue({})
  phase: clusterPhase()
  hold: >-
    isHibernated() ? 'hibernation' :
    isFenced() ? 'fencing' :
    annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled' ? 'reconciliation disabled' :
    phase in ['Waiting for user action', 'Cluster upgrade delayed'] ? phase : ''
when: hold != ''
severity: info
reason: ClusterOnHold
summary: A PostgreSQL cluster is hibernated, fenced, left unmanaged, or holding back an update.
advice: Remove the annotation when it has served. A supervised update ends with `kubectl cnpg promote`.
evidence:
  hold: hold
