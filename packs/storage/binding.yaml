kind: Query
name: events
events: {}
optional: true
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
kind: Query
name: users
list:
  apiVersion: v1
  kind: Pod
  where: object.metadata.name in candidate.?spec.?volumes.orValue([]).map(v, v.?persistentVolumeClaim.?claimName.orValue(''))
optional: true
---
# With local volumes it is the scheduler that finds none, and the claim goes on waiting for a pod.
kind: Detection
name: claim-unmatched
resource: {apiVersion: v1, kind: PersistentVolumeClaim}
with: {class: class-of-claim, pods: users}
let:
  className: object.?spec.?storageClassName.orValue('')
when: >-
  object.?status.?phase.orValue('') == 'Pending' && className != '' && isStatic(class) &&
  class.?volumeBindingMode.orValue('') == 'WaitForFirstConsumer' &&
  pods.exists(p, p.condition('PodScheduled').?message.orValue('').contains('persistent volumes to bind'))
for: 5m
since: timestamp(object.?metadata.?creationTimestamp.orValue('1970-01-01T00:00:00Z'))
severity: warning
reason: ClaimPending
summary: A claim has no volume, so the pods that use it cannot start.
advice: Create a PersistentVolume of its class on a node that the Pod may use.
evidence:
  class: className
---
# Whether volumes of this class are made by hand. A class's name needs no StorageClass for that.
kind: Function
name: isStatic
params: [class]
returns: "!class.hasValue() || class.?provisioner.orValue('') == 'kubernetes.io/no-provisioner'"
---
kind: Function
name: hasModes
params: [volume]
returns: sets.contains(volume.spec.?accessModes.orValue([]), object.spec.?accessModes.orValue([]))
---
kind: Function
name: hasRoom
params: [volume]
returns: >-
  !quantity(string(volume.spec.?capacity.?storage.orValue('0')))
    .isLessThan(quantity(string(object.spec.?resources.?requests.?storage.orValue('0'))))
---
kind: Function
name: hasLabels
params: [volume]
returns: volume.matchesSelector(object.spec.?selector.orValue({}))
---
kind: Query
name: volumes-of-class
list:
  apiVersion: v1
  kind: PersistentVolume
  where: >-
    candidate.?spec.?storageClassName.orValue('') == className && has(candidate.spec) &&
    object.spec.?volumeName.orValue(candidate.metadata.name) == candidate.metadata.name
optional: true
---
kind: Diagnosis
name: no-volume-fits
explains: [claim-pending, claim-unmatched]
with: {volumes: volumes-of-class}
let:
  free: >-
    volumes.filter(v, v.?status.?phase.orValue('') == 'Available' &&
      v.spec.?claimRef.?name.orValue(object.metadata.name) == object.metadata.name)
  labelled: free.filter(v, hasLabels(v))
  mountable: labelled.filter(v, hasModes(v))
  taken: volumes.filter(v, has(v.spec.claimRef) && !(v in free) && hasLabels(v) && hasModes(v) && hasRoom(v))
when: (isStatic(class) || has(object.spec.volumeName)) && volumes.size() > 0
evidence:
  available: optional.ofNonZeroValue(free.map(v, v.metadata.name))
  taken: optional.ofNonZeroValue(taken.map(v, v.metadata.name))
cases:
  - when: free.size() > 0 && labelled.size() == 0 && !taken.exists(v, v.?status.?phase.orValue('') == 'Bound')
    cause: VolumeSelectorUnmatched
    summary: No available volume has the labels in the claim's selector.
    advice: Label a volume, or create the claim again with another selector.
  - when: labelled.size() > 0 && mountable.size() == 0
    cause: AccessModeUnsupported
    summary: No available volume of the claim's class has all the access modes that it asks for.
    advice: Create the claim again with the volume's modes, or provide a volume that has these.
  - when: mountable.size() > 0 && !mountable.exists(v, hasRoom(v))
    cause: VolumeTooSmall
    summary: Every available volume that otherwise fits is smaller than the claim's request.
    advice: Provide a larger volume, or create the claim again with a smaller request.
  - when: mountable.size() == 0 && taken.size() > 0
    cause: VolumeAlreadyBound
    summary: Every volume that would fit the claim belongs to another claim.
    advice: Provide another volume. One that is Released is offered again once its `spec.claimRef` is removed.
---
kind: Diagnosis
name: class-missing
explains: [claim-pending]
unless: [no-volume-fits]
when: className != '' && !class.hasValue()
cause: StorageClassNotFound
summary: The claim's StorageClass does not exist.
advice: Create the class, or create the claim again with one from `kubectl get storageclass`.
culprit: "{'apiVersion': 'storage.k8s.io/v1', 'kind': 'StorageClass', 'namespace': '', 'name': className}"
---
kind: Diagnosis
name: no-class
explains: [claim-pending]
unless: [no-volume-fits]
when: className == ''
cause: NoStorageClass
summary: The claim has no StorageClass, and no existing volume fits it.
advice: Mark a StorageClass as the default, or create a PersistentVolume of the right size and access mode.
---
kind: Diagnosis
name: provisioning-fails
explains: [claim-pending]
unless: [no-volume-fits, class-missing]
with: {events: events}
let:
  failures: events.filter(e, e.?reason.orValue('') == 'ProvisioningFailed')
  reasons: events.map(e, e.?reason.orValue(''))
evidence:
  provisioner: class.?provisioner
  event: failures[?0].?message
cases:
  - when: class.hasValue() && isStatic(class)
    cause: NoVolumeOfClass
    summary: The claim's StorageClass makes no volumes, and none that fits has been made by hand.
    advice: Create a PersistentVolume with this `storageClassName`, or create the claim again with another class.
  - when: failures.size() > 0
    cause: ProvisioningFailed
    summary: The provisioner cannot create the volume.
    advice: The Event is the storage driver's own. Quota, credentials and the class's parameters are the usual causes.
  # A provisioner that is at work says so.
  - when: "'ExternalProvisioning' in reasons && !('Provisioning' in reasons)"
    cause: ProvisionerNotRunning
    summary: The provisioner of the claim's StorageClass has not taken it up.
    advice: Check that this storage driver is installed, and that its controller's pods run.
