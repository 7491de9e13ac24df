kind: Query
name: source
get:
  reference: sourceReference()
  kinds:
    - {apiVersion: source.toolkit.fluxcd.io/*, kind: GitRepository}
    - {apiVersion: source.toolkit.fluxcd.io/*, kind: OCIRepository}
    - {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmRepository}
    - {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmChart}
    - {apiVersion: source.toolkit.fluxcd.io/*, kind: Bucket}
---
kind: Diagnosis
name: source-failing
explains: [reconciliation-failed, blocked]
with: {source: source}
# A failing source still serves its last artifact, so it does not explain other reasons.
when: >-
  reason in ['ArtifactFailed', 'SourceNotReady', 'NoSourceArtifact'] && !messageOf(ready).contains('path not found') &&
  datedReady(source).?status.orValue('') == 'False'
cause: SourceNotReady
summary: Its source cannot be fetched, so there is nothing to apply.
advice: Mend the source. Everything that is built from it then follows by itself.
culprit: source
symptomOf: {objects: source}
evidence:
  reason: datedReady(source).?reason
  message: datedReady(source).?message
---
kind: Diagnosis
name: chart-failing
explains: [blocked]
let:
  # The HelmChart that Flux has made from `spec.chart`, as NAMESPACE/NAME.
  chart: object.?status.?helmChart.orValue('').split('/')
when: reason in ['ArtifactFailed', 'SourceNotReady'] && chart.size() == 2
cause: ChartNotReady
summary: The release's chart cannot be fetched or built.
advice: Check the chart's name and version, and its repository.
symptomOf:
  objects: "{'apiVersion': 'source.toolkit.fluxcd.io/v1', 'kind': 'HelmChart', 'namespace': chart[0], 'name': chart[1]}"
---
kind: Diagnosis
name: source-not-found
explains: [reconciliation-failed, blocked]
let:
  reference: sourceReference()
  name: reference.?name.orValue('')
# The controller quotes the API server, which saves a query that may cross namespaces.
when: >-
  reference.?kind.hasValue() && reason in ['ArtifactFailed', 'SourceNotReady', 'SourceUnavailable'] &&
  messageOf(ready).contains('.source.toolkit.fluxcd.io "' + name + '" not found')
cause: SourceNotFound
summary: The source that it names does not exist.
advice: Create it, or correct the reference. A source in another namespace needs its `namespace`.
culprit: >-
  {'apiVersion': 'source.toolkit.fluxcd.io/v1', 'kind': reference.?kind.orValue(''), 'name': name,
    ?'namespace': reference.?namespace}
---
kind: Diagnosis
name: dependency-not-ready
explains: [blocked]
let:
  awaited: awaitedDependencies(ready)
when: awaited.size() > 0
cases:
  - when: messageOf(ready).endsWith('not found')
    cause: DependencyNotFound
    summary: A resource that it depends on does not exist.
    advice: Create it, or correct the reference. A dependency in another namespace needs its `namespace`.
  - cause: DependencyNotReady
    summary: A resource that it depends on is not ready.
    advice: Mend or resume that dependency. If it waits for this one in turn, break the cycle.
culprit: awaited[0]
---
kind: Diagnosis
name: credentials-refused
explains: [reconciliation-failed]
when: >-
  reason == 'AuthenticationFailed' || object.kind.endsWith('Repository') &&
  messageOf(ready).lowerAscii().matches('authentication required|unable to authenticate|unauthorized')
cause: CredentialsRefused
summary: The credentials for the source are missing, or the server refused them.
advice: Check the address, and the Secret under `secretRef`. Its token or deploy key may have expired.
evidence:
  secretRef: object.?spec.?secretRef.?name
---
kind: Diagnosis
name: build-failed
explains: [reconciliation-failed]
cases:
  - when: reason == 'ArtifactFailed' && messageOf(ready).contains('path not found')
    cause: PathNotFound
    summary: The source has no such directory at this revision.
    advice: Correct `path`, or check that the source's `ignore` rules do not leave it out.
  - when: reason == 'BuildFailed'
    cause: BuildFailed
    summary: The manifests at this revision do not build, so none of them was applied.
    advice: Reproduce it with `flux build kustomization`, and mend or revert the commit.
evidence:
  revision: object.?status.?lastAttemptedRevision
  path: object.?spec.?path
---
kind: Diagnosis
name: health-check-failed
explains: [reconciliation-failed]
when: reason == 'HealthCheckFailed'
cause: HealthCheckFailed
summary: The manifests were applied, but what they describe did not become healthy in time.
advice: Mend the objects that the message lists. Raise `timeout` only if they are merely slow.
evidence:
  revision: object.?status.?lastAttemptedRevision
---
kind: Diagnosis
name: release-failed
explains: [reconciliation-failed]
when: object.kind == 'HelmRelease'
cases:
  - when: reason == 'ValuesError'
    cause: ValuesNotFound
    summary: A Secret or a ConfigMap under `valuesFrom` is missing, or its values cannot be read.
    advice: Create or mend the one that the message names, or mark it `optional`.
  - when: >-
      reason in ['InstallFailed', 'UpgradeFailed', 'TestFailed', 'RollbackSucceeded', 'RollbackFailed', 'UninstallSucceeded', 'UninstallFailed']
    cause: ReleaseFailed
    summary: Helm could not install, upgrade, test or remove the release, and Flux stops trying once its retries are spent.
    advice: Mend the chart or its values. If the cause lay elsewhere, reset the retries.
commands: [flux reconcile helmrelease $name -n $namespace --reset]
evidence:
  revision: object.?status.?lastAttemptedRevision
  # After a rollback, Ready speaks of the rollback, and only Released has the error.
  error: object.?status.?conditions.orValue([]).filter(c, c.?type.orValue('') == 'Released')[?0].?message
