kind: Query
name: events-of-creator
events: {of: "object.kind == 'Deployment' ? replicaSets[?0] : optional.of(object)"}
optional: true
---
kind: Detection
name: replica-failure
resource: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: apps/v1, kind: ReplicaSet}]
with: {replicaSets: failing-replica-sets, events: events-of-creator}
let:
  failure: object.condition('ReplicaFailure')
  # The condition keeps the first refusal, though a later one may have another cause.
  refusal: messages(events, ['FailedCreate'])[?0].or(failure.?message).orValue('')
when: failure.?status.orValue('') == 'True' && object.?spec.?replicas.orValue(1) > 0
severity: warning
reason: FailedCreate
summary: The API server refuses the pods that a controller asks for.
advice: The message names the quota, policy, webhook or missing ServiceAccount in the way.
evidence:
  message: optional.ofNonZeroValue(refusal)
---
# These controllers have no condition for it, and say so only in Events.
kind: Detection
name: pods-refused
resource:
  - {apiVersion: apps/v1, kind: StatefulSet}
  - {apiVersion: apps/v1, kind: DaemonSet}
  - {apiVersion: batch/v1, kind: Job}
with: {events: events}
let:
  lacksPods: >-
    object.kind == 'StatefulSet' ? object.?status.?replicas.orValue(0) < object.?spec.?replicas.orValue(1) :
    object.kind == 'DaemonSet' ?
      object.?status.?currentNumberScheduled.orValue(0) < object.?status.?desiredNumberScheduled.orValue(0) :
    object.?status.?active.orValue(0) == 0 && !isOver(object) && !object.?spec.?suspend.orValue(false)
  # A StatefulSet records the creation of a claim, and then that of the pod.
  attempt: events.filter(e, e.?reason.orValue('') in ['FailedCreate', 'SuccessfulCreate'])[?0]
  refusal: attempt.?message.orValue('')
when: has(object.status) && lacksPods && !isDeleted(object) && attempt.?reason.orValue('') == 'FailedCreate'
severity: warning
reason: FailedCreate
summary: The API server refuses the pods that a controller asks for.
advice: The message names the quota, policy, webhook or missing ServiceAccount in the way.
evidence:
  message: refusal
---
kind: Diagnosis
name: quota-exceeded
explains: [replica-failure, pods-refused]
let:
  quota: "refusal.captures('(?:exceeded|failed) quota: ([a-z0-9.-]+)')[?1]"
  # The message lists only what there is too little of, as in `requested: limits.cpu=1,pods=1`.
  short: "refusal.captures(r'requested: (\\S+)')[?1].orValue('').findAll('[^,=]+=')"
when: quota.hasValue()
culprit: reference('ResourceQuota', quota.value())
cases:
  - when: short.size() == 0
    cause: QuotaExceeded
    summary: The namespace's ResourceQuota needs requests or limits that the pods lack.
    advice: Set those that the message names on every container, or give them defaults with a LimitRange.
  - when: short.all(r, r.endsWith('cpu='))
    cause: CPUQuotaExceeded
    summary: The namespace's ResourceQuota has too little CPU left for the pods.
    advice: Raise the quota's CPU, or lower what these or other pods ask for.
  - when: short.all(r, r.endsWith('memory='))
    cause: MemoryQuotaExceeded
    summary: The namespace's ResourceQuota has too little memory left for the pods.
    advice: Raise the quota's memory, or lower what these or other pods ask for.
  - when: short.all(r, r.endsWith('pods='))
    cause: PodQuotaExceeded
    summary: The namespace has as many pods as its ResourceQuota allows.
    advice: Raise the quota's `pods`, with room for rollouts, or remove pods that are not needed.
  - when: short.all(r, r.matches(r'(requests\.storage|persistentvolumeclaims)=$'))
    cause: StorageQuotaExhausted
    summary: The namespace's ResourceQuota has no room for the pods' claims.
    advice: Raise the quota, or delete claims that are not needed.
  - cause: QuotaExceeded
    summary: The namespace's ResourceQuota has no room for the pods.
    advice: Raise the quota for the resources that the message names, or lower the pods' requests and limits.
---
kind: Diagnosis
name: service-account-missing
explains: [replica-failure, pods-refused]
let:
  account: refusal.captures('serviceaccount "([^"]+)" not found')[?1]
when: account.hasValue()
cause: ServiceAccountNotFound
summary: The ServiceAccount that the pods would run as does not exist.
advice: Create it in this namespace, or correct `serviceAccountName` in the pod template.
culprit: reference('ServiceAccount', account.value())
---
kind: Query
name: validating-webhooks
list:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  where: webhook in candidate.?webhooks.orValue([]).map(hook, hook.name)
optional: true
---
kind: Query
name: mutating-webhooks
list:
  apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  where: webhook in candidate.?webhooks.orValue([]).map(hook, hook.name)
optional: true
---
kind: Diagnosis
name: webhook-down
explains: [replica-failure, pods-refused]
with: {validating: validating-webhooks, mutating: mutating-webhooks}
let:
  webhook: refusal.captures('failed calling webhook "([^"]+)"')[?1].orValue('')
when: webhook != ''
cause: WebhookUnreachable
summary: An admission webhook that must approve the pods is down.
symptomOf: {objects: validating + mutating, reasons: [WebhookUnreachable]}
---
kind: Diagnosis
name: admission-refuses
explains: [replica-failure, pods-refused]
unless: [webhook-down]
cases:
  - when: refusal.contains('failed calling webhook')
    cause: WebhookUnreachable
    summary: The API server cannot call an admission webhook that must approve the pods.
    advice: Check the webhook's certificate and `caBundle`, and that the control plane can reach its port.
  - when: refusal.matches('admission webhook "[^"]+" denied|ValidatingAdmissionPolicy')
    cause: PolicyDenied
    summary: An admission policy denies the pods.
    advice: Change the pod template as the message asks, or have the policy's owner exempt it.
  - when: refusal.contains('violates PodSecurity')
    cause: PodSecurityViolated
    summary: The pods break the Pod Security level that their namespace enforces.
    advice: Set the `securityContext` fields that the message lists.
  - when: refusal.matches('(maximum|minimum) [a-z-]+ usage per|limit to request ratio')
    cause: LimitRangeViolated
    summary: The pods' requests or limits lie outside the namespace's LimitRange.
    advice: Bring them within the bounds that the message gives.
  - when: refusal.matches('no PriorityClass with name|RuntimeClass "[^"]+" not found')
    cause: ClassNotFound
    summary: The pods name a PriorityClass or a RuntimeClass that does not exist.
    advice: Create the class, or correct its name in the pod template.
