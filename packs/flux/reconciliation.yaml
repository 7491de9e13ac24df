kind: Detection
name: reconciliation-failed
resource:
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: GitRepository}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: OCIRepository}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmRepository}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmChart}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: Bucket}
  - {apiVersion: kustomize.toolkit.fluxcd.io/*, kind: Kustomization}
  - {apiVersion: helm.toolkit.fluxcd.io/*, kind: HelmRelease}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImageRepository}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImagePolicy}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImageUpdateAutomation}
  - {apiVersion: notification.toolkit.fluxcd.io/*, kind: Receiver}
let:
  dated: datedReady(object)
  ready: "dated.?observedGeneration.hasValue() ? dated : object.condition('Ready')"
  reason: ready.?reason.orValue('')
# There is no `for`: each retry passes through Unknown, which resets the condition's time.
when: ready.?status.orValue('') == 'False' && !isSuspended() && reason != 'Progressing' && !isWaiting(ready)
keepFiringFor: 10m
severity: warning
reason: ReconciliationFailed
summary: Flux cannot reconcile this resource, so changes no longer pass through it.
advice: Mend what the message names, and then run `flux reconcile`.
commands: [flux events -n $namespace]
symptomOf: {objects: unhealthyIn(ready)}
evidence:
  reason: ready.?reason
  message: ready.?message
---
kind: Detection
name: blocked
resource:
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmChart}
  - {apiVersion: kustomize.toolkit.fluxcd.io/*, kind: Kustomization}
  - {apiVersion: helm.toolkit.fluxcd.io/*, kind: HelmRelease}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImagePolicy}
let:
  dated: datedReady(object)
  ready: "dated.?observedGeneration.hasValue() ? dated : object.condition('Ready')"
  reason: ready.?reason.orValue('')
when: ready.?status.orValue('') == 'False' && !isSuspended() && isWaiting(ready)
for: 30m
since: ready.?lastTransitionTime.or(object.?metadata.?creationTimestamp).parseTime()
severity: warning
reason: ReconciliationBlocked
summary: A Flux resource is still waiting for its source, a dependency or its next attempt.
advice: Mend the resource that the message names. This one then follows by itself.
symptomOf: {objects: awaitedDependencies(ready)}
evidence:
  reason: ready.?reason
  message: ready.?message
---
kind: Detection
name: suspended
resource:
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: GitRepository}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: OCIRepository}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmRepository}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmChart}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: Bucket}
  - {apiVersion: kustomize.toolkit.fluxcd.io/*, kind: Kustomization}
  - {apiVersion: helm.toolkit.fluxcd.io/*, kind: HelmRelease}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImageRepository}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImagePolicy}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImageUpdateAutomation}
  - {apiVersion: notification.toolkit.fluxcd.io/*, kind: Receiver}
when: isSuspended()
severity: info
reason: ReconciliationSuspended
summary: A Flux resource is suspended, so it takes no changes and its status is out of date.
advice: Run `flux resume` once the reason for suspending it has passed.
