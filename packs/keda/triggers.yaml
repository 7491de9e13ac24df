kind: Detection
name: not-ready
resource: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject}, {apiVersion: keda.sh/v1alpha1, kind: ScaledJob}]
let:
  ready: object.condition('Ready')
  fallback: object.condition('Fallback')
  # When only some triggers fail, Ready is Unknown.
  unready: ready.?status.orValue('') == 'False' && !mirrorsAutoscaler() || readyReason() == 'PartialTriggerError'
  failure: 'unready ? ready : fallback'
# There is no `for`, since KEDA's conditions have no time. A pause stops the polling that would clear them.
when: (unready || fallback.?status.orValue('') == 'True') && !isPaused()
keepFiringFor: 2m # every poll rewrites Ready
severity: warning
reason: ScalerNotReady
summary: KEDA cannot scale this workload by its triggers.
advice: Check that the scale target exists, and each trigger's settings and TriggerAuthentication.
commands: [kubectl get events -n $namespace --field-selector involvedObject.name=$name]
evidence:
  reason: failure.?reason
  message: failure.?message
---
kind: Diagnosis
name: target-not-found
explains: [not-ready]
with: {workload: scaled-workload}
when: target().hasValue() && !workload.hasValue()
cause: ScaleTargetNotFound
summary: The workload that it should scale does not exist.
advice: Correct `scaleTargetRef`, or delete the ScaledObject if its workload is gone.
culprit: target()
---
kind: Query
name: events
events: {}
optional: true
---
kind: Diagnosis
name: trigger-failing
explains: [pinned-at-max, not-ready]
with: {events: events}
let:
  # KEDA keeps the health of each trigger only where there is a `spec.fallback`.
  failing: object.?status.?health.orValue({}).transformList(name, it, it.?status.orValue('') == 'Failing', name)
cases:
  - when: statusOf(object, 'Fallback') == 'True'
    cause: TriggerFailing
    summary: KEDA cannot read a trigger's metric, and holds the workload at its fallback count.
  - when: failing.size() > 0 || readyReason() in ['TriggerError', 'PartialTriggerError']
    cause: TriggerFailing
    summary: KEDA cannot read a trigger's metric, so the replica count does not follow the load.
advice: Check the trigger's address and credentials. The log of keda-operator has the error.
evidence:
  triggers: optional.ofNonZeroValue(failing)
  error: events.filter(e, e.?reason.orValue('') == 'KEDAScalerFailed')[?0].?message
---
kind: Detection
name: metrics-unavailable
resource: {apiVersion: keda.sh/v1alpha1, kind: ScaledObject}
with: {hpa: managed-autoscaler}
when: mirrorsAutoscaler() && !isPaused()
for: 5m
since: hpa.condition('ScalingActive').?lastTransitionTime.parseTime()
severity: warning
reason: MetricsUnavailable
summary: A ScaledObject's autoscaler gets no metrics, so the workload stays at its present size.
advice: Check its triggers, and that KEDA's metrics server is running.
symptomOf: {objects: hpa}
evidence:
  message: object.condition('Ready').?message
---
kind: Diagnosis
name: scaler-failing
explains: [autoscaling/cannot-scale]
let:
  scalers: owners().filter(owner, owner.kind == 'ScaledObject')
when: scalers.size() > 0 && reason in ['FailedGetExternalMetric', 'FailedGetScale']
cause: ScalerNotReady
summary: The ScaledObject behind this autoscaler is not ready.
symptomOf: {objects: scalers, reasons: [ScalerNotReady]}
