kind: Test
name: claims-and-volumes-that-are-stuck
files: [fixtures/classes.yaml, fixtures/claims.yaml]
expect:
  findings:
    - {rule: claim-pending, name: misspelt}
    - {rule: claim-pending, name: classless}
    - {rule: claim-pending, name: refused}
    - {rule: claim-lost, name: lost}
    - {rule: resize-failed, name: too-large}
    - {rule: volume-failed, name: failed}
    - {rule: volume-released, name: released}
  pending: []
  diagnoses:
    - {rule: class-missing, name: misspelt, culprit: elastik}
    - {rule: no-class, name: classless}
    - {rule: provisioning-fails, name: refused}
---
kind: Test
name: full-claims
files: [fixtures/classes.yaml, fixtures/usage.yaml]
answers:
  usage:
    - {labels: {namespace: shop, persistentvolumeclaim: growable}, value: 0.95}
    - {labels: {namespace: shop, persistentvolumeclaim: fixed}, value: 0.82}
    - {labels: {namespace: shop, persistentvolumeclaim: roomy}, value: 0.82}
    - {labels: {namespace: shop, persistentvolumeclaim: shared}, value: 0.95}
  peak-usage:
    - {labels: {namespace: shop, persistentvolumeclaim: fixed}, value: 0.9}
  filesystem-size:
    - {labels: {namespace: shop, persistentvolumeclaim: shared}, value: 500000000000}
expect:
  findings:
    - {rule: nearly-full, name: growable}
    - {rule: nearly-full, name: fixed}
  diagnoses:
    - {rule: claim-too-small, name: growable, params: {size: 15Gi}}
    - {rule: class-cannot-expand, name: fixed}
---
kind: Test
name: why-no-volume-fits
files: [fixtures/binding.yaml]
expect:
  findings:
    - {rule: claim-pending, name: many-writers}
    - {rule: claim-pending, name: large}
    - {rule: claim-pending, name: picky}
    - {rule: claim-pending, name: late}
    - {rule: claim-pending, name: no-volumes}
    - {rule: claim-pending, name: no-driver}
    - {rule: claim-unmatched, name: large-local}
    - {rule: claim-stuck-terminating, name: mounted}
    - {rule: claim-stuck-terminating, name: finalized}
  diagnoses:
    - {rule: no-volume-fits, name: many-writers, cause: AccessModeUnsupported}
    - {rule: no-volume-fits, name: large, cause: VolumeTooSmall}
    - {rule: no-volume-fits, name: picky, cause: VolumeSelectorUnmatched}
    - {rule: no-volume-fits, name: late, cause: VolumeAlreadyBound}
    - {rule: provisioning-fails, name: no-volumes, cause: NoVolumeOfClass}
    - {rule: provisioning-fails, name: no-driver, cause: ProvisionerNotRunning}
    - {rule: no-volume-fits, name: large-local, cause: VolumeTooSmall}
    - {rule: claim-in-use, name: mounted}
