kind: Query
name: class-of-claim
get: {apiVersion: storage.k8s.io/v1, kind: StorageClass, name: object.spec.?storageClassName}
---
kind: Action
name: grow-claim
description: Grows a PersistentVolumeClaim. A volume cannot shrink again.
resource: {apiVersion: v1, kind: PersistentVolumeClaim}
params:
  type: object
  required: [size]
  additionalProperties: false
  properties:
    size: {type: string}
with: {class: class-of-claim}
let:
  capacity: quantity(string(object.?status.?capacity.?storage.orValue('0')))
  resizing: >-
    capacity.isLessThan(quantity(string(object.spec.resources.requests.storage))) ||
    ['Resizing', 'FileSystemResizePending'].exists(c, object.condition(c).?status.orValue('') == 'True')
when:
  - expression: object.?status.?phase.orValue('') == 'Bound'
    message: The claim has no volume.
  - expression: '!resizing'
    message: The volume is already being resized.
  - expression: class.?allowVolumeExpansion.orValue(false)
    message: The claim has no StorageClass that allows expansion.
patch:
  - setQuantity:
      path: spec.resources.requests.storage
      value: $size
      min: 1Mi
      max: 1Ti
      maxFactor: 2
      direction: increase
irreversible: true
check: grown
cooldown: 6h # providers limit how often a volume may be modified
---
kind: Check
name: grown
# FileSystemResizePending neither passes nor fails: the node has yet to do its part.
succeeds: >-
  !quantity(string(object.?status.?capacity.?storage.orValue('0'))).isLessThan(quantity(params.size))
fails:
  - expression: object.?status.?allocatedResourceStatuses.?storage.orValue('').endsWith('ResizeInfeasible')
    message: The storage driver cannot grow the volume to that size.
timeout: 1h
