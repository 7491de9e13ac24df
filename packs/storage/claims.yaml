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
---
kind: Detection
name: claim-stuck-terminating
resource: {apiVersion: v1, kind: PersistentVolumeClaim}
when: object.?metadata.?deletionTimestamp.hasValue()
for: 10m
since: timestamp(object.metadata.deletionTimestamp)
severity: warning
reason: StuckTerminating
summary: A claim is still there long after it was deleted, and no new pod can use it.
advice: Check that the controllers behind its finalizers are running.
evidence:
  finalizers: object.metadata.?finalizers
---
kind: Diagnosis
name: claim-in-use
explains: [claim-stuck-terminating]
with: {pods: users}
let:
  holders: pods.filter(p, p.spec.?nodeName.hasValue())
when: holders.size() > 0
cause: ClaimInUse
summary: A Pod still mounts the claim, which goes as soon as that Pod does.
advice: Delete the Pod to finish the deletion. To keep the data, first set the volume's reclaim policy to Retain.
evidence:
  pods: holders.map(p, p.metadata.name)
