kind: Test
name: a-failing-source-is-the-culprit
files: [fixtures/healthy.yaml]
expect: {findings: [], pending: []}
steps:
  - merge:
      - kind: GitRepository
        metadata: {name: fleet}
        status: {conditions: [{type: Ready, status: 'False', reason: GitOperationFailed, message: authentication required}]}
      - {kind: Kustomization, metadata: {name: apps}, status: {conditions: [{type: Ready, status: 'False', reason: ArtifactFailed}]}}
    expect:
      findings: [{rule: reconciliation-failed, name: fleet}, {rule: reconciliation-failed, name: apps, symptomOf: [GitRepository/fleet]}]
      diagnoses: [{rule: credentials-refused, name: fleet}, {rule: source-failing, name: apps, culprit: fleet}]
  - merge: [{kind: Kustomization, metadata: {name: apps}, status: {conditions: [{type: Ready, status: 'False', reason: BuildFailed}]}}]
    expect: {diagnoses: [{rule: credentials-refused}, {rule: build-failed, evidence: {path: ./apps}}]}
  - merge:
      - kind: Kustomization
        metadata: {name: apps}
        status: {conditions: [{type: Ready, status: 'False', reason: ArtifactFailed, message: kustomization path not found}]}
    expect: {diagnoses: [{rule: credentials-refused}, {rule: build-failed, cause: PathNotFound}]}
  - delete: [GitRepository/fleet]
    merge:
      - kind: Kustomization
        metadata: {name: apps}
        status:
          conditions:
            - {type: Ready, status: 'False', reason: ArtifactFailed, message: GitRepository.source.toolkit.fluxcd.io "fleet" not found}
    expect: {diagnoses: [{rule: source-not-found, culprit: fleet}]}
---
kind: Test
name: the-conditions-own-generation-decides
files: [fixtures/healthy.yaml]
steps:
  - merge:
      - kind: Kustomization
        metadata: {name: apps}
        status: {observedGeneration: -1, conditions: [{type: Ready, status: 'False', reason: HealthCheckFailed, observedGeneration: 2}]}
    expect: {diagnoses: [{rule: health-check-failed}]}
  - merge: [{kind: Kustomization, metadata: {name: apps, generation: 3}}]
    expect: {findings: [{rule: reconciliation-failed}]}
  - after: 10m
    expect: {findings: []}
  - merge: [{kind: Kustomization, metadata: {name: apps}, status: {conditions: [{type: Ready, status: 'False'}]}}]
    expect: {findings: []}
---
kind: Test
name: waiting-is-normal-for-a-while
files: [fixtures/healthy.yaml]
steps:
  - merge:
      - kind: Kustomization
        metadata: {name: apps}
        status:
          conditions:
            - type: Ready
              status: 'False'
              reason: DependencyNotReady
              message: dependency 'shop/database' is not ready
              lastTransitionTime: '2026-01-01T00:00:00Z'
    expect: {findings: [], pending: [{rule: blocked}]}
  - after: 30m
    expect: {findings: [{rule: blocked}], diagnoses: [{rule: dependency-not-ready, culprit: database}]}
  - objects:
      - apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {namespace: shop, name: database}
        status: {conditions: [{type: Ready, status: 'False', reason: ReconciliationFailed}]}
    expect: {findings: [{rule: blocked, symptomOf: [Kustomization/database]}, {rule: reconciliation-failed}]}
---
kind: Test
name: a-rolled-back-release-shows-the-first-error
files: [fixtures/healthy.yaml]
steps:
  - merge:
      - kind: HelmRelease
        metadata: {name: web}
        status:
          conditions:
            - {type: Ready, status: 'False', reason: RollbackSucceeded}
            - {type: Released, status: 'False', reason: UpgradeFailed, message: hook timed out}
    expect: {diagnoses: [{rule: release-failed, evidence: {error: hook timed out}}]}
  - merge: [{kind: HelmRelease, metadata: {name: web}, spec: {suspend: true}}]
  - after: 10m
    expect: {findings: [{rule: suspended, severity: info}]}
---
kind: Test
name: a-newer-revision-or-a-restarted-source-is-no-failure
files: [fixtures/healthy.yaml]
steps:
  - merge:
      - {kind: HelmRelease, metadata: {name: web}, status: {conditions: [{type: Ready, status: 'False', reason: HealthCheckCanceled}]}}
      - kind: Kustomization
        metadata: {name: apps}
        status: {conditions: [{type: Ready, status: 'False', reason: ArtifactFailed, message: 'Source artifact not found, retrying in 30s'}]}
    expect: {findings: [], pending: [{rule: blocked, name: web}, {rule: blocked, name: apps}]}
---
kind: Test
name: a-health-check-follows-from-a-release-and-that-from-its-chart
files: [fixtures/healthy.yaml]
steps:
  - merge:
      - kind: Kustomization
        metadata: {name: apps}
        status:
          conditions:
            - {type: Ready, status: 'False', reason: HealthCheckFailed, message: "timeout waiting for: [HelmRelease/shop/web status: 'InProgress']"}
      - kind: HelmRelease
        metadata: {name: web}
        status: {helmChart: shop/shop-web, conditions: [{type: Ready, status: 'False', reason: SourceNotReady}]}
      - {kind: HelmChart, metadata: {name: shop-web}, status: {conditions: [{type: Ready, status: 'False', reason: InvalidChartReference}]}}
    expect:
      problems: [{rule: reconciliation-failed, name: shop-web}]
      diagnoses: [{rule: health-check-failed}, {rule: chart-failing}]
