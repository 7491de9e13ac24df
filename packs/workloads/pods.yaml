kind: Detection
name: unschedulable
resource: {apiVersion: v1, kind: Pod}
let:
  scheduled: object.condition('PodScheduled')
  message: scheduled.?message.orValue('')
when: >-
  object.?status.?phase.orValue('Pending') == 'Pending' &&
  scheduled.?reason.orValue('') == 'Unschedulable' && !object.?metadata.?deletionTimestamp.hasValue()
for: 2m # a cluster autoscaler needs about this long
since: timestamp(scheduled.?lastTransitionTime.or(object.?metadata.?creationTimestamp).orValue('1970-01-01T00:00:00Z'))
severity: warning
reason: Unschedulable
summary: No node can take this Pod.
advice: The scheduler's message counts the nodes that each requirement rules out.
evidence:
  message: scheduled.?message
---
kind: Diagnosis
name: nodes-full
explains: [unschedulable]
when: message.matches('Insufficient |Too many pods')
cause: InsufficientResources
summary: The nodes that the Pod may use have too little left for its requests.
advice: Lower its requests, or add nodes.
---
kind: Diagnosis
name: claim-unbound
explains: [unschedulable]
when: message.matches('(?i)persistentvolumeclaim|volume node affinity')
cause: VolumeUnavailable
summary: The Pod waits for a PersistentVolumeClaim, or its volume is where it cannot run.
advice: Look at its claims with `kubectl describe pvc`.
---
kind: Diagnosis
name: no-node-fits
explains: [unschedulable]
unless: [nodes-full, claim-unbound]
when: message.matches('(?i)taint|affinity|selector|topology spread')
cause: PlacementConstraints
summary: Taints, affinity or spread constraints rule out every node.
advice: Compare the Pod's tolerations and node selector with the nodes' taints and labels.
---
kind: Detection
name: evicted
resource: {apiVersion: v1, kind: Pod}
when: object.?status.?reason.orValue('') == 'Evicted'
severity: warning
reason: Evicted
summary: The kubelet evicted this Pod.
advice: Raise its request for the resource that the message names, and then delete the Pod, which is only a record.
evidence:
  message: object.?status.?message
  node: object.?spec.?nodeName
---
kind: Detection
name: pod-failed
resource: {apiVersion: v1, kind: Pod}
# A controller replaces its failed pods, and has rules of its own.
when: >-
  object.?status.?phase.orValue('') == 'Failed' && object.?status.?reason.orValue('') != 'Evicted' &&
  object.?metadata.?ownerReferences.orValue([]).size() == 0
severity: warning
reason: PodFailed
summary: A Pod has failed, and no controller will replace it.
advice: Read its log with `kubectl logs`, and create it again.
evidence:
  reason: object.?status.?reason
  message: object.?status.?message
---
kind: Detection
name: stuck-creating
resource: {apiVersion: v1, kind: Pod}
when: >-
  object.?status.?phase.orValue('') == 'Pending' && !object.?metadata.?deletionTimestamp.hasValue() &&
  (object.?status.?initContainerStatuses.orValue([]) + object.?status.?containerStatuses.orValue([]))[?0]
    .?state.?waiting.?reason.orValue('') in ['ContainerCreating', 'PodInitializing']
for: 10m
since: object.condition('PodScheduled').?lastTransitionTime.or(object.?metadata.?creationTimestamp).optMap(t, timestamp(t))
severity: warning
reason: ContainerCreating
summary: A Pod has a node, but none of its containers has started.
advice: Its Events, in `kubectl describe pod`, say what the kubelet waits for.
evidence:
  node: object.?spec.?nodeName
---
kind: Diagnosis
name: mount-fails
explains: [stuck-creating]
with: {events: events}
let:
  failures: events.filter(e, e.?reason.orValue('') in ['FailedMount', 'FailedAttachVolume'])
when: failures.size() > 0
cause: VolumeMountFailing
summary: One of its volumes cannot be attached or mounted.
advice: Check that the Secret, ConfigMap or claim exists, and that no other node still holds the disk.
evidence:
  event: failures[0].?message
---
kind: Diagnosis
name: sandbox-fails
explains: [stuck-creating]
with: {events: events}
let:
  failures: events.filter(e, e.?reason.orValue('') == 'FailedCreatePodSandBox')
when: failures.size() > 0
cause: SandboxFailing
summary: The node cannot set up the Pod's network or sandbox.
advice: Check the network plugin on that node, and whether it has addresses left.
evidence:
  event: failures[0].?message
---
kind: Detection
name: not-ready
resource: {apiVersion: v1, kind: Pod}
let:
  unready: >-
    object.?status.?containerStatuses.orValue([]).filter(c, !c.?ready.orValue(true) && c.?state.?running.hasValue())
when: unready.size() > 0 && !object.?metadata.?deletionTimestamp.hasValue()
for: 10m
since: object.condition('Ready').?lastTransitionTime.optMap(t, timestamp(t))
severity: warning
reason: NotReady
summary: A container runs but is not ready, so Services send it nothing.
advice: Look at its readiness probe, and at its log.
evidence:
  containers: unready.map(c, c.name)
---
kind: Diagnosis
name: readiness-probe-fails
explains: [not-ready]
with: {events: events}
let:
  failures: events.filter(e, e.?reason.orValue('') == 'Unhealthy')
when: failures.size() > 0
cause: ProbeFailing
summary: The container fails its probe.
advice: Check the probe's path and port, and whatever the container waits for before it answers.
evidence:
  probe: failures[0].?message
---
kind: Detection
name: stuck-terminating
resource: {apiVersion: v1, kind: Pod}
when: object.?metadata.?deletionTimestamp.hasValue()
for: 10m # the timestamp is already the end of the grace period
since: object.?metadata.?deletionTimestamp.optMap(t, timestamp(t))
severity: warning
reason: StuckTerminating
summary: A Pod is still there long after it was deleted.
advice: Check that its node is up, and that the controllers behind its finalizers are running.
evidence:
  finalizers: object.?metadata.?finalizers
  node: object.?spec.?nodeName
