kind: Query
name: usage
# The least in five minutes, so that a spike is no finding. Each node that mounts a claim reports it.
promql:
  template: >-
    max by (namespace, persistentvolumeclaim) (
      min_over_time(kubelet_volume_stats_used_bytes[5m]) / (kubelet_volume_stats_capacity_bytes > 0)
      or 1 - max_over_time(kubelet_volume_stats_available_bytes[5m]) / (kubelet_volume_stats_capacity_bytes > 0))
  match: {namespace: object.?metadata.?namespace, persistentvolumeclaim: object.metadata.name}
  required: true
---
kind: Query
name: peak-usage
promql:
  template: >-
    max by (namespace, persistentvolumeclaim) (
      max_over_time(kubelet_volume_stats_used_bytes[1h]) / (kubelet_volume_stats_capacity_bytes > 0))
  match: {namespace: object.?metadata.?namespace, persistentvolumeclaim: object.metadata.name}
---
kind: Query
name: filesystem-size
promql:
  template: max by (namespace, persistentvolumeclaim) (kubelet_volume_stats_capacity_bytes)
  match: {namespace: object.?metadata.?namespace, persistentvolumeclaim: object.metadata.name}
---
kind: Detection
name: nearly-full
resource: {apiVersion: v1, kind: PersistentVolumeClaim}
with: {usage: usage, peak: peak-usage, filesystem: filesystem-size}
let:
  capacity: object.?status.?capacity.?storage.or(object.?spec.?resources.?requests.?storage)
  bytes: quantity(string(capacity.orValue('0'))).asApproximateFloat()
  # Once full, a claim stays so until it is clearly below the mark.
  full: >-
    usage.exists(s, s.value >= settings.fullAt) ||
    usage.exists(s, s.value >= settings.fullAt - 0.05) && peak.exists(s, s.value >= settings.fullAt)
  # A directory on a shared disk reports the whole disk.
  shared: bytes > 0.0 && filesystem.exists(s, s.value > 2.0 * bytes)
when: >-
  object.?status.?phase.orValue('') == 'Bound' && object.?spec.?volumeMode.orValue('') != 'Block' &&
  object.?spec.?accessModes.orValue([]) != ['ReadOnlyMany'] && full && !shared
severity: warning
reason: VolumeNearlyFull
summary: A volume is nearly full.
advice: Free some space, or grow the claim.
evidence:
  percentUsed: int(usage.map(s, s.value).filter(v, !math.isNaN(v)).max() * 100.0)
  capacity: capacity
---
kind: Diagnosis
name: claim-too-small
explains: [nearly-full]
with: {class: class-of-claim}
when: class.?allowVolumeExpansion.orValue(false)
cause: ClaimTooSmall
summary: The claim is too small for its data, and its StorageClass can grow it.
advice: A volume cannot shrink again. If an operator or a StatefulSet made the claim, raise the size there too.
propose:
  action: grow-claim
  # CloudNativePG sets its claims from the Cluster's `spec.storage.size`.
  when: "!object.?metadata.?labels[?'cnpg.io/cluster'].hasValue()"
  params:
    size: string(math.least(int(math.ceil(bytes * settings.growth / 1073741824.0)), 1024)) + 'Gi'
---
kind: Diagnosis
name: class-cannot-expand
explains: [nearly-full]
with: {class: class-of-claim}
when: '!class.?allowVolumeExpansion.orValue(false)'
cause: ExpansionNotAllowed
summary: The claim is too small for its data, and has no StorageClass that can grow it.
advice: Set `allowVolumeExpansion` on the class if its driver supports that, or move the data to a larger claim.
evidence:
  class: object.?spec.?storageClassName
