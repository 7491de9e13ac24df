kind: Detection
name: cronjob-failing
resource: {apiVersion: batch/v1, kind: CronJob}
let:
  scheduled: object.?status.?lastScheduleTime.optMap(t, timestamp(t))
  succeeded: object.?status.?lastSuccessfulTime.optMap(t, timestamp(t))
# With no success on record, nothing tells a failed run from a deleted Job. That is left to job-failed.
when: >-
  scheduled.hasValue() && succeeded.hasValue() && succeeded.value() < scheduled.value() &&
  object.?status.?active.orValue([]).size() == 0 && !object.?spec.?suspend.orValue(false)
for: 2m
since: scheduled
severity: warning
reason: LastRunFailed
summary: A CronJob has worked before, but its latest run ended without success.
advice: Look at its newest Job. Try a fix with `kubectl create job --from=cronjob/NAME`.
evidence:
  lastScheduled: object.?status.?lastScheduleTime
  lastSucceeded: object.?status.?lastSuccessfulTime
---
kind: Detection
name: cronjob-cannot-run
resource: {apiVersion: batch/v1, kind: CronJob}
let:
  # The shape only. The API server checks the ranges when the manifest is applied.
  parses: >-
    object.?spec.?schedule.orValue('@daily').trim().matches(r'^((CRON_)?TZ=\S+\s+)?(@[a-z]+( \S+)?|\S+(\s+\S+){4})$')
# The controller may be ten seconds late.
when: '!parses || object.?spec.?startingDeadlineSeconds.orValue(10) < 10'
severity: warning
reason: InvalidSchedule
summary: A CronJob's schedule is malformed, or its starting deadline is too short to be met.
advice: Give the schedule five fields, and `startingDeadlineSeconds` at least 10.
evidence:
  schedule: object.?spec.?schedule
  startingDeadlineSeconds: object.?spec.?startingDeadlineSeconds
