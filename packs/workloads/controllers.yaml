kind: Detection
name: rollout-stalled
resource: {apiVersion: apps/v1, kind: Deployment}
when: object.condition('Progressing').?reason.orValue('') == 'ProgressDeadlineExceeded'
severity: critical
reason: ProgressDeadlineExceeded
summary: A rollout has made no progress within its deadline.
advice: Look at the findings for its new pods, or go back with `kubectl rollout undo`.
evidence:
  message: object.condition('Progressing').?message
  desired: object.?spec.?replicas
  available: object.?status.?availableReplicas.orValue(0)
---
kind: Detection
name: deployment-unavailable
resource: {apiVersion: apps/v1, kind: Deployment}
let:
  available: object.condition('Available')
when: >-
  available.?status.orValue('') == 'False' && object.?spec.?replicas.orValue(1) > 0 &&
  object.condition('Progressing').?reason.orValue('') != 'ProgressDeadlineExceeded'
for: 10m
since: available.?lastTransitionTime.optMap(t, timestamp(t))
severity: warning
reason: MinimumReplicasUnavailable
summary: A Deployment has too few available pods.
advice: Look at the findings for its pods.
evidence:
  desired: object.?spec.?replicas
  available: object.?status.?availableReplicas.orValue(0)
---
kind: Detection
name: replica-failure
resource: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: apps/v1, kind: ReplicaSet}]
let:
  failure: object.condition('ReplicaFailure')
when: failure.?status.orValue('') == 'True' && object.?spec.?replicas.orValue(1) > 0
severity: warning
reason: FailedCreate
summary: The API server refuses the pods that a controller asks for.
advice: The message names the quota, policy, webhook or missing ServiceAccount in the way.
evidence:
  message: failure.?message
---
kind: Diagnosis
name: quota-exceeded
explains: [replica-failure]
let:
  quota: "failure.?message.orValue('').find('(exceeded|failed) quota: [a-z0-9.-]+')"
when: quota != ''
cause: QuotaExceeded
summary: The namespace's ResourceQuota has no room for the pods, or needs requests that they lack.
advice: Raise the quota, or change the pods' requests and limits.
culprit: "{'apiVersion': 'v1', 'kind': 'ResourceQuota', 'name': quota.split(' ')[2]}"
---
kind: Detection
name: statefulset-degraded
resource: {apiVersion: apps/v1, kind: StatefulSet}
let:
  desired: object.?spec.?replicas.orValue(1)
  ready: object.?status.?readyReplicas.orValue(0)
  rolling: object.?status.?currentRevision != object.?status.?updateRevision
# A rolling update takes one pod down at a time.
when: "object.?status.?observedGeneration.hasValue() && object.fresh() && ready < desired - (rolling ? 1 : 0)"
for: 10m
since: object.?metadata.?creationTimestamp.optMap(t, timestamp(t))
severity: warning
reason: ReplicasNotReady
summary: A StatefulSet has fewer ready pods than it should.
advice: Look at the pod with the lowest number that is not ready, and at its claims. The others wait for it.
evidence: {desired: desired, ready: ready}
---
kind: Detection
name: daemonset-degraded
resource: {apiVersion: apps/v1, kind: DaemonSet}
let:
  desired: object.?status.?desiredNumberScheduled.orValue(0)
  ready: object.?status.?numberReady.orValue(0)
  rolling: object.?status.?updatedNumberScheduled.orValue(desired) < desired
when: object.fresh() && ready < desired && (!rolling || ready == 0)
for: 10m
since: object.?metadata.?creationTimestamp.optMap(t, timestamp(t))
severity: warning
reason: DaemonPodsNotReady
summary: A DaemonSet has no ready pod on some of its nodes.
advice: Find those nodes with `kubectl get pods -o wide`, and look at the findings for them and their pods.
evidence: {desired: desired, ready: ready}
---
kind: Detection
name: job-failed
resource: {apiVersion: batch/v1, kind: Job}
let:
  failed: object.condition('Failed')
when: failed.?status.orValue('') == 'True'
severity: warning
reason: JobFailed
summary: A Job has failed, and will not be tried again.
advice: Read its pods' logs with `kubectl logs job/NAME`. Delete it once it is dealt with.
evidence:
  reason: failed.?reason
  message: failed.?message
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
when: >-
  object.?status.?failed.orValue(0) > 0 && object.?status.?succeeded.orValue(0) == 0 &&
  !['Failed', 'Complete'].exists(end, object.condition(end).?status.orValue('') == 'True')
severity: info
reason: JobRetrying
summary: A Job's pods have failed so far, and it has tries left.
advice: Read their logs with `kubectl logs job/NAME`.
evidence:
  failed: object.?status.?failed
---
kind: Query
name: governing-service
get: {apiVersion: v1, kind: Service, name: object.?spec.?serviceName}
---
kind: Detection
name: statefulset-service-missing
resource: {apiVersion: apps/v1, kind: StatefulSet}
with: {service: governing-service}
when: object.?spec.?serviceName.orValue('') != '' && object.?spec.?replicas.orValue(1) > 0 && !service.hasValue()
severity: warning
reason: ServiceNotFound
summary: The Service that a StatefulSet names does not exist, so its pods have no DNS names.
advice: Create a headless Service of that name which selects its pods.
evidence:
  service: object.?spec.?serviceName
