kind: Detection
name: archiving-failing
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
let:
  archiving: object.condition('ContinuousArchiving')
when: archiving.?status.orValue('') == 'False' && object.?metadata.?annotations[?'cnpg.io/hibernation'].orValue('') != 'on'
for: 5m
since: archiving.?lastTransitionTime.optMap(t, timestamp(t))
severity: warning
reason: ArchivingFailing
summary: The write-ahead log is not being archived, so recent changes cannot be restored and the primary's disk is filling.
advice: Check the object store's address and credentials. A new cluster needs an empty archive, so give it its own `serverName`.
evidence:
  message: archiving.?message
---
kind: Detection
name: backup-failed
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
let:
  backup: object.condition('LastBackupSucceeded')
# The condition is also False while a backup runs.
when: backup.?status.orValue('') == 'False' && backup.?reason.orValue('') == 'LastBackupFailed'
severity: warning
reason: BackupFailed
summary: The last backup of a PostgreSQL cluster failed.
advice: Mend what the message names, and take another with `kubectl cnpg backup`.
evidence:
  message: backup.?message
  lastSuccess: object.?status.?lastSuccessfulBackup
---
kind: Diagnosis
name: archive-unreachable
explains: [backup-failed]
when: object.condition('ContinuousArchiving').?status.orValue('') == 'False'
cause: ArchivingFailing
summary: The write-ahead log is not being archived either, and a backup cannot be restored without it.
advice: Mend the archiving first.
