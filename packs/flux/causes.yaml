kind: Query
name: git-repository
get: {apiVersion: source.toolkit.fluxcd.io/*, kind: GitRepository, name: reference.?name, namespace: reference.?namespace}
---
kind: Query
name: oci-repository
get: {apiVersion: source.toolkit.fluxcd.io/*, kind: OCIRepository, name: reference.?name, namespace: reference.?namespace}
---
kind: Query
name: helm-repository
get: {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmRepository, name: reference.?name, namespace: reference.?namespace}
---
kind: Query
name: bucket
get: {apiVersion: source.toolkit.fluxcd.io/*, kind: Bucket, name: reference.?name, namespace: reference.?namespace}
---
kind: Diagnosis
name: source-failing
explains: [reconciliation-failed, blocked]
with: {git: git-repository, oci: oci-repository, helm: helm-repository, bucket: bucket}
let:
  reference: object.?spec.?sourceRef.or(object.?spec.?chartRef).or(object.?spec.?chart.?spec.?sourceRef)
  kind: reference.?kind.orValue('')
  source: >-
    kind == 'GitRepository' ? git : kind == 'OCIRepository' ? oci : kind == 'HelmRepository' ? helm :
    kind == 'Bucket' ? bucket : optional.none()
  sourceReady: >-
    {'metadata': {?'generation': source.?metadata.?generation}, 'status': {?'conditions': source.?status.?conditions}}
      .condition('Ready')
# A failing source still serves its last artifact, so it does not explain other reasons.
when: >-
  reason in ['ArtifactFailed', 'SourceNotReady', 'NoSourceArtifact'] && sourceReady.?status.orValue('') == 'False'
cause: SourceNotReady
summary: Its source cannot be fetched, so there is nothing to apply.
advice: Mend the source. Everything that is built from it then follows by itself.
culprit: source
evidence:
  reason: sourceReady.?reason
  message: sourceReady.?message
---
kind: Diagnosis
name: source-not-found
explains: [reconciliation-failed, blocked]
let:
  reference: object.?spec.?sourceRef.or(object.?spec.?chartRef).or(object.?spec.?chart.?spec.?sourceRef)
  name: reference.?name.orValue('')
# The controller quotes the API server, which saves a query that may cross namespaces.
when: >-
  reference.?kind.hasValue() && reason in ['ArtifactFailed', 'SourceNotReady', 'SourceUnavailable'] &&
  ready.?message.orValue('').contains('.source.toolkit.fluxcd.io "' + name + '" not found')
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
  awaited: >-
    object.?spec.?dependsOn.orValue([]).filter(d, ready.?message.orValue('').contains(
      "'" + d.?namespace.or(object.?metadata.?namespace).orValue('') + '/' + d.name + "'"))
when: reason == 'DependencyNotReady' && awaited.size() > 0
cause: DependencyNotReady
summary: An entry of its `dependsOn` is missing or not ready.
advice: Look at the findings for that dependency. If it waits for this one in turn, break the cycle.
culprit: >-
  {'apiVersion': object.apiVersion, 'kind': object.kind, 'name': awaited[0].name, ?'namespace': awaited[0].?namespace}
---
kind: Diagnosis
name: credentials-refused
explains: [reconciliation-failed]
when: >-
  reason == 'AuthenticationFailed' || object.kind.endsWith('Repository') &&
  ready.?message.orValue('').lowerAscii().matches('authentication required|unable to authenticate|unauthorized')
cause: CredentialsRefused
summary: The credentials for the source are missing, or the server refused them.
advice: Check the address, and the Secret under `secretRef`. Its token or deploy key may have expired.
evidence:
  secretRef: object.?spec.?secretRef.?name
---
kind: Diagnosis
name: build-failed
explains: [reconciliation-failed]
when: reason == 'BuildFailed'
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
advice: Look at the findings for the objects that the message lists. Raise `timeout` only if they are merely slow.
evidence:
  revision: object.?status.?lastAttemptedRevision
---
kind: Diagnosis
name: release-failed
explains: [reconciliation-failed]
when: >-
  object.kind == 'HelmRelease' &&
  reason in ['InstallFailed', 'UpgradeFailed', 'TestFailed', 'RollbackSucceeded', 'RollbackFailed', 'UninstallSucceeded']
cause: ReleaseFailed
summary: Helm could not install, upgrade or test the release, and Flux stops trying once its retries are spent.
advice: Mend the chart or its values. If the cause lay elsewhere, run `flux reconcile helmrelease --reset` to try again.
evidence:
  revision: object.?status.?lastAttemptedRevision
  # After a rollback, Ready speaks of the rollback, and only Released has the error.
  error: object.?status.?conditions.orValue([]).filter(c, c.?type.orValue('') == 'Released')[?0].?message
