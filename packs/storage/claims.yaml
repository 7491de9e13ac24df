kind: Query
name: events
events: {}
---
kind: Detection
name: claim-pending
resource: {apiVersion: v1, kind: PersistentVolumeClaim}
with: {class: class-of-claim}
let:
  className: object.?spec.?storageClassName.orValue('')
  # Such a class makes no volume until the scheduler has picked a node for a pod.
  awaitsPod: >-
    !object.?metadata.?annotations[?'volume.kubernetes.io/selected-node'].hasValue() &&
    !object.?metadata.?annotations[?'volume.kubernetes.io/storage-provisioner'].hasValue() &&
    class.?volumeBindingMode.orValue('') == 'WaitForFirstConsumer'
when: object.?status.?phase.orValue('') == 'Pending' && !object.?metadata.?deletionTimestamp.hasValue() && !awaitsPod
for: 5m
since: timestamp(object.?metadata.?creationTimestamp.orValue('1970-01-01T00:00:00Z'))
severity: warning
reason: ClaimPending
summary: A claim has no volume, so the pods that use it cannot start.
advice: Its Events, in `kubectl describe pvc`, say what it waits for.
evidence:
  class: object.?spec.?storageClassName
---
kind: Diagnosis
name: class-missing
explains: [claim-pending]
when: className != '' && !class.hasValue()
cause: StorageClassNotFound
summary: The claim's StorageClass does not exist.
advice: Create the class, or create the claim again with one from `kubectl get storageclass`.
culprit: "{'apiVersion': 'storage.k8s.io/v1', 'kind': 'StorageClass', 'namespace': '', 'name': className}"
---
kind: Diagnosis
name: no-class
explains: [claim-pending]
when: className == ''
cause: NoStorageClass
summary: The claim has no StorageClass, and no existing volume fits it.
advice: Mark a StorageClass as the default, or create a PersistentVolume of the right size and access mode.
---
kind: Diagnosis
name: provisioning-fails
explains: [claim-pending]
with: {events: events}
let:
  failures: events.filter(e, e.?reason.orValue('') == 'ProvisioningFailed')
when: failures.size() > 0
cause: ProvisioningFailed
summary: The provisioner cannot create the volume.
advice: The Event is the storage driver's own. Quota, credentials and the class's parameters are the usual causes.
evidence:
  event: failures[0].?message
---
kind: Detection
name: claim-lost
resource: {apiVersion: v1, kind: PersistentVolumeClaim}
when: object.?status.?phase.orValue('') == 'Lost'
severity: critical
reason: ClaimLost
summary: The volume that a claim was bound to is gone.
advice: If the disk still exists, create its PersistentVolume again under the same name. Otherwise restore a backup.
evidence:
  volume: object.?spec.?volumeName
---
kind: Detection
name: resize-failed
resource: {apiVersion: v1, kind: PersistentVolumeClaim}
let:
  state: object.?status.?allocatedResourceStatuses.?storage
  errors: >-
    [?object.condition('ControllerResizeError'), ?object.condition('NodeResizeError')]
      .filter(c, c.?status.orValue('') == 'True')
when: errors.size() > 0 || state.orValue('').matches('(Infeasible|Failed)$')
severity: warning
reason: ResizeFailed
summary: A claim's volume cannot be grown to the size that it asks for.
advice: Check the provider's quota and size limits. A request that is too large can be lowered to just above the capacity.
evidence:
  state: state
  message: errors[?0].?message
---
kind: Detection
name: volume-failed
resource: {apiVersion: v1, kind: PersistentVolume}
when: object.?status.?phase.orValue('') == 'Failed'
severity: warning
reason: VolumeFailed
summary: A released volume could not be deleted or recycled.
advice: Mend what the message names, or delete the disk and the PersistentVolume yourself.
evidence:
  message: object.?status.?message
---
kind: Detection
name: volume-released
resource: {apiVersion: v1, kind: PersistentVolume}
when: object.?status.?phase.orValue('') == 'Released' && object.?spec.?persistentVolumeReclaimPolicy.orValue('Retain') == 'Retain'
severity: info
reason: VolumeReleased
summary: A volume has outlived its claim, and no other claim can use it.
advice: Delete it and its disk if the data is not needed, or remove `spec.claimRef` to offer it again.
