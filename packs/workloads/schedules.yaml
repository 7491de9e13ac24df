kind: Query
name: failed-jobs
list: {apiVersion: batch/v1, kind: Job, ownedBy: object, where: "holds(candidate, 'Failed')"}
optional: true
---
kind: Detection
name: cronjob-failing
resource: {apiVersion: batch/v1, kind: CronJob}
with: {jobs: failed-jobs}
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
symptomOf: {objects: jobs}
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
---
kind: Detection
name: cronjob-overdue
resource: {apiVersion: batch/v1, kind: CronJob}
with: {events: events}
let:
  due: cron.next(object.spec.schedule, timestamp(object.status.lastScheduleTime), object.spec.?timeZone.orValue(''))
  blocked: object.spec.?concurrencyPolicy.orValue('') == 'Forbid' && object.status.?active.orValue([]).size() > 0
  # In an old export every CronJob looks late. The controller says so when it passes over a run.
  isNoticed: events.exists(e, e.?lastTimestamp.parseTime().optMap(t, t >= due.value()).orValue(false))
# Skipping runs while one is active is what Forbid is for, so that gets a day.
when: >-
  object.?status.?lastScheduleTime.hasValue() && !object.spec.?suspend.orValue(false) &&
  due.optMap(t, now - t > duration(blocked ? '24h' : '10m')).orValue(false) && isNoticed
severity: warning
reason: RunsMissed
summary: A CronJob has not started the runs that its schedule asks for.
advice: Its Events, in `kubectl describe cronjob`, say why.
evidence:
  schedule: object.spec.schedule
  lastScheduled: object.status.lastScheduleTime
---
kind: Diagnosis
name: runs-skipped
explains: [cronjob-overdue]
let:
  refusals: messages(events, ['FailedCreate'])
evidence:
  event: refusals[?0]
cases:
  - when: blocked
    cause: PreviousRunActive
    summary: An earlier run has not ended, and `concurrencyPolicy` forbids another beside it.
    advice: Find why that Job hangs, and delete it. `activeDeadlineSeconds` ends the next one that does.
  - when: refusals.size() > 0
    cause: JobRefused
    summary: The API server refuses the CronJob's Jobs.
    advice: The Event names the quota or the policy in the way.
  - when: messages(events, ['TooManyMissedTimes']).size() > 0
    cause: TooManyMissedRuns
    summary: The controller counts more than 100 missed runs.
    advice: Set `startingDeadlineSeconds`, so that it looks back only that far.
