kind: Detection
name: archiving-failing
resource: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
let:
  archiving: object.condition('ContinuousArchiving')
when: isFalse(archiving) && !isHibernated()
for: 5m
since: falseSince(archiving)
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
when: isFalse(backup) && backup.?reason.orValue('') == 'LastBackupFailed' && !isHibernated()
severity: warning
reason: BackupFailed
summary: The last backup of a PostgreSQL cluster failed.
advice: Mend what the message names, and take another.
commands: [kubectl cnpg backup $name -n $namespace]
evidence:
  message: backup.?message
  lastSuccess: object.?status.?lastSuccessfulBackup
---
kind: Diagnosis
name: archive-unreachable
explains: [backup-failed]
when: isFalse(object.condition('ContinuousArchiving'))
cause: ArchivingFailing
summary: The write-ahead log is not being archived either, and a backup cannot be restored without it.
advice: Mend the archiving first.
