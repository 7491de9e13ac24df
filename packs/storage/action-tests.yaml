kind: Test
name: a-claim-has-grown-once-its-capacity-has
files: [fixtures/actions.yaml]
steps:
  - apply: {action: grow-claim, params: {size: 15Gi}}
    after: 5m
    merge:
      - kind: PersistentVolumeClaim
        metadata: {name: data}
        status: {conditions: [{type: FileSystemResizePending, status: 'True'}]}
    expect: {check: pending}
  - merge: [{kind: PersistentVolumeClaim, metadata: {name: data}, status: {capacity: {storage: 15Gi}, conditions: []}}]
    expect: {check: passed}
---
kind: Test
name: a-resize-under-way-is-left-to-finish
files: [fixtures/actions.yaml]
steps:
  - merge: [{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {resources: {requests: {storage: 12Gi}}}}]
  - apply: {action: grow-claim, params: {size: 15Gi}}
    expect: {refused: [{action: grow-claim, reason: precondition}]}
---
kind: Test
name: the-class-must-allow-expansion
files: [fixtures/actions.yaml]
steps:
  - merge: [{kind: StorageClass, metadata: {name: fast}, allowVolumeExpansion: false}]
  - apply: {action: grow-claim, params: {size: 15Gi}}
    expect: {refused: [{action: grow-claim, reason: precondition}]}
