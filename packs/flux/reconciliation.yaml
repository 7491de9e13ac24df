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
  # Flux holds status.observedGeneration back while it retries, so a condition's own generation decides.
  dated: >-
    {'metadata': {?'generation': object.?metadata.?generation}, 'status': {?'conditions': object.?status.?conditions}}
      .condition('Ready')
  ready: "dated.?observedGeneration.hasValue() ? dated : object.condition('Ready')"
  reason: ready.?reason.orValue('')
# There is no `for`: each retry passes through Unknown, which resets the condition's time.
when: >-
  ready.?status.orValue('') == 'False' && !object.?spec.?suspend.orValue(false) &&
  !(reason in ['Progressing', 'DependencyNotReady', 'SourceNotReady', 'NoSourceArtifact'])
severity: warning
reason: ReconciliationFailed
summary: Flux cannot reconcile this resource, so changes no longer pass through it.
advice: Mend what the message names, and then run `flux reconcile`. `flux events` shows the earlier attempts.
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
  dated: >-
    {'metadata': {?'generation': object.?metadata.?generation}, 'status': {?'conditions': object.?status.?conditions}}
      .condition('Ready')
  ready: "dated.?observedGeneration.hasValue() ? dated : object.condition('Ready')"
  reason: ready.?reason.orValue('')
when: >-
  ready.?status.orValue('') == 'False' && !object.?spec.?suspend.orValue(false) &&
  reason in ['DependencyNotReady', 'SourceNotReady', 'NoSourceArtifact']
for: 30m
since: ready.?lastTransitionTime.or(object.?metadata.?creationTimestamp).optMap(t, timestamp(t))
severity: warning
reason: ReconciliationBlocked
summary: A Flux resource is still waiting for its source or for a dependency.
advice: Mend the resource that the message names. This one then follows by itself.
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
when: object.?spec.?suspend.orValue(false)
severity: info
reason: ReconciliationSuspended
summary: A Flux resource is suspended, so it takes no changes and its status is out of date.
advice: Run `flux resume` once the reason for suspending it has passed.
