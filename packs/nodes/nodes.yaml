kind: Detection
name: not-ready
resource: {apiVersion: v1, kind: Node}
let:
  ready: object.condition('Ready')
  message: ready.?message.orValue('')
  # An autoscaler stops the machine before the Node is gone.
  isRetired: >-
    object.?metadata.?deletionTimestamp.hasValue() ||
    object.?spec.?taints.orValue([]).exists(t, t.key in ['ToBeDeletedByClusterAutoscaler', 'karpenter.sh/disrupted'])
when: ready.?status.orValue('') in ['False', 'Unknown'] && !isRetired
for: 2m # a node that joins or reboots needs about this long
since: timestamp(ready.?lastTransitionTime.or(object.?metadata.?creationTimestamp).orValue('1970-01-01T00:00:00Z'))
severity: critical
reason: NodeNotReady
summary: A node is not ready, so it gets no new pods and will lose those that it has.
advice: Read the kubelet's log on the machine, with `journalctl -u kubelet`.
evidence:
  reason: ready.?reason
  message: ready.?message
---
kind: Diagnosis
name: kubelet-silent
explains: [not-ready]
when: ready.?status.orValue('') == 'Unknown'
cause: KubeletUnreachable
summary: The kubelet has stopped reporting to the API server.
advice: Check that the machine is up, that it reaches the API server, and that the kubelet's certificate is valid.
evidence:
  lastHeard: ready.?lastHeartbeatTime
---
kind: Diagnosis
name: runtime-down
explains: [not-ready]
when: message.matches('container runtime is down|PLEG is not healthy|RuntimeReady=false')
cause: ContainerRuntimeDown
summary: The container runtime does not answer the kubelet.
advice: Check containerd or CRI-O on the machine, and whether its disk is saturated.
---
kind: Diagnosis
name: network-plugin-down
explains: [not-ready]
when: message.matches('NetworkPluginNotReady|NetworkReady=false')
cause: NetworkPluginNotReady
summary: The node has no working network plugin.
advice: Look at the CNI DaemonSet's pod on this node.
---
kind: Detection
name: pressure
resource: {apiVersion: v1, kind: Node}
forEach: "['MemoryPressure', 'DiskPressure', 'PIDPressure']"
key: item
when: object.condition(item).?status.orValue('') == 'True'
severity: warning
reason: NodePressure
summary: A node is short of memory, disk or process ids, and its kubelet evicts pods.
advice: Find the pods that use far more than they request. For disk, look at logs, images and emptyDir volumes.
evidence:
  message: object.condition(item).?message
---
kind: Detection
name: problem
resource: {apiVersion: v1, kind: Node}
# Known types only, most from node-problem-detector: distributions add others for which True is good.
forEach: >-
  object.?status.?conditions.orValue([]).filter(c, c.?type.orValue('') in [
    'NetworkUnavailable', 'KernelDeadlock', 'ReadonlyFilesystem', 'CorruptDockerOverlay2', 'KubeletUnhealthy',
    'ContainerRuntimeUnhealthy', 'FrequentKubeletRestart', 'FrequentContainerdRestart', 'FrequentDockerRestart'])
key: item.type
when: item.?status.orValue('') == 'True'
for: 2m
since: timestamp(item.?lastTransitionTime.orValue('1970-01-01T00:00:00Z'))
severity: warning
reason: NodeProblem
summary: A node reports a fault in its network, kernel, disk or runtime.
advice: Drain the node, and then repair or replace it.
evidence:
  reason: item.?reason
  message: item.?message
---
kind: Detection
name: cordoned
resource: {apiVersion: v1, kind: Node}
when: object.?spec.?unschedulable.orValue(false)
severity: info
reason: Cordoned
summary: A node is cordoned, and gets no new pods.
advice: Run `kubectl uncordon` once its maintenance is over.
