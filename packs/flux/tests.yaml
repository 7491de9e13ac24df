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
      findings: [{rule: reconciliation-failed, name: fleet}, {rule: reconciliation-failed, name: apps}]
      diagnoses: [{rule: credentials-refused, name: fleet}, {rule: source-failing, name: apps, culprit: fleet}]
  - merge: [{kind: Kustomization, metadata: {name: apps}, status: {conditions: [{type: Ready, status: 'False', reason: BuildFailed}]}}]
    expect: {diagnoses: [{rule: credentials-refused}, {rule: build-failed, evidence: {path: ./apps}}]}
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
    expect: {findings: [{rule: suspended, severity: info}]}
