kind: Function
name: isOver
params: [job]
returns: holds(job, 'Complete') || holds(job, 'Failed')
---
kind: Query
name: cronjob
owner: {apiVersion: batch/v1, kind: CronJob}
optional: true
---
kind: Detection
name: job-failed
resource: {apiVersion: batch/v1, kind: Job}
with: {cronJob: cronjob, pods: own-pods}
let:
  failed: object.condition('Failed')
  # A CronJob keeps its last failed Job, however many runs have succeeded since.
  superseded: >-
    cronJob.?status.?lastSuccessfulTime.optFlatMap(t, changedAt(object, 'Failed').optMap(at, timestamp(t) > at)).orValue(false)
when: holds(object, 'Failed') && !superseded
severity: warning
reason: JobFailed
summary: A Job has failed, and will not be tried again.
advice: Read its pods' logs. Delete it once it is dealt with.
commands:
  - kubectl logs job/$name -n $namespace
evidence:
  reason: failed.?reason
  message: failed.?message
symptomOf: {objects: pods, reasons: [OOMKilled, Evicted]}
---
kind: Diagnosis
name: job-out-of-time
explains: [job-failed]
when: failed.?reason.orValue('') == 'DeadlineExceeded'
cause: DeadlineExceeded
summary: The Job was stopped at its `activeDeadlineSeconds`, which counts the time that its pods wait too.
advice: Raise the deadline, or find what made this run slow.
evidence:
  deadlineSeconds: object.?spec.?activeDeadlineSeconds
---
kind: Detection
name: job-suspended
resource: [{apiVersion: batch/v1, kind: Job}, {apiVersion: batch/v1, kind: CronJob}]
when: object.?spec.?suspend.orValue(false)
severity: info
reason: Suspended
summary: A Job or a CronJob is suspended, and starts nothing.
advice: Set `spec.suspend` to false if that is not intended.
---
kind: Detection
name: job-retrying
resource: {apiVersion: batch/v1, kind: Job}
when: object.?status.?failed.orValue(0) > 0 && object.?status.?succeeded.orValue(0) == 0 && !isOver(object)
severity: info
reason: JobRetrying
summary: A Job's pods have failed so far, and it has tries left.
advice: Read their logs with `kubectl logs job/NAME`.
evidence:
  failed: object.?status.?failed
