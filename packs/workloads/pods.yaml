kind: Detection
name: stuck-creating
resource: {apiVersion: v1, kind: Pod}
let:
  # A kubelet that is down reports no containers at all.
  waits: >-
    statuses(object).size() == 0 ? object.?spec.?nodeName.hasValue() :
    statuses(object).filter(c, c.?state.?terminated.?exitCode.orValue(1) != 0)[?0]
      .optMap(c, waitingReason(c) in ['ContainerCreating', 'PodInitializing']).orValue(false)
when: phase(object) == 'Pending' && !isDeleted(object) && waits
for: 10m
since: changedAt(object, 'PodScheduled')
severity: warning
reason: ContainerCreating
summary: A Pod has a node, but its containers have not started.
advice: Its Events, in `kubectl describe pod`, say what the kubelet waits for.
evidence:
  node: object.?spec.?nodeName
---
kind: Query
name: attachments
list:
  apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  where: candidate.spec.?source.?persistentVolumeName.orValue('') == volume
optional: true
---
kind: Diagnosis
name: attachment-fails
explains: [stuck-creating]
with: {events: events, attachments: attachments}
let:
  volume: messages(events, ['FailedAttachVolume'])[?0].orValue('').captures('volume "([^"]+)"')[?1].orValue('')
when: volume != ''
cause: VolumeMountFailing
summary: The storage driver cannot attach one of the Pod's volumes, or detach it from another node.
symptomOf: {objects: attachments}
---
kind: Diagnosis
name: mount-fails
explains: [stuck-creating]
unless: [node-down, attachment-fails]
with: {events: events}
let:
  failures: messages(events, ['FailedMount', 'FailedAttachVolume'])
  # The kubelet's own time-out is often the newest, and says the least.
  failure: failures.filter(m, !m.startsWith('Unable to attach or mount'))[?0].orValue(failures[0])
  missing: missingReference(failure)
when: failures.size() > 0
culprit: missing
evidence:
  event: failure
cases:
  - when: missing.?kind.orValue('') == 'Secret'
    cause: SecretNotFound
    summary: A Secret that the Pod mounts does not exist.
    advice: Create it in the Pod's namespace, or mark the volume `optional`.
  - when: missing.hasValue()
    cause: ReferenceNotFound
    summary: A ConfigMap that the Pod mounts does not exist.
    advice: Create it in the Pod's namespace, or mark the volume `optional`.
  - when: failure.contains('Multi-Attach')
    cause: VolumeInUse
    summary: One of the Pod's volumes is attached to another node, and can be on only one.
    advice: Stop the pod that holds it. A Deployment with such a volume needs the strategy Recreate.
  - cause: VolumeMountFailing
    summary: One of its volumes cannot be attached or mounted.
    advice: The Event is the kubelet's or the storage driver's. Check that the driver runs on this node.
---
kind: Diagnosis
name: sandbox-fails
explains: [stuck-creating]
unless: [node-down]
with: {events: events}
let:
  failures: messages(events, ['FailedCreatePodSandBox'])
when: failures.size() > 0
evidence:
  event: failures[0]
cases:
  - when: failures.exists(m, m.matches('init was OOM-killed|memory limit too low'))
    cause: MemoryLimitTooLow
    summary: The Pod's memory limit is too low for the runtime even to start it.
    advice: Raise its containers' limits. Check their unit too, since `128m` is a fraction of a byte and `128Mi` is meant.
  - when: failures[0].matches('(?i)no IP addresses available|failed to assign an IP|range is full')
    cause: NoPodAddresses
    summary: The network plugin has no address left for a Pod on this node.
    advice: Widen the node's or the subnet's range, or run fewer pods there.
  - cause: SandboxFailing
    summary: The node cannot set up the Pod's network or sandbox.
    advice: Check the network plugin and the container runtime on that node.
---
kind: Detection
name: init-stuck
resource: {apiVersion: v1, kind: Pod}
let:
  # A sidecar runs for good, and holds up the others only until it has started.
  running: >-
    object.status.?initContainerStatuses.orValue([]).filter(c, c.?state.?running.hasValue() && !isLooping(c) &&
      !(containerOf(c).?restartPolicy.orValue('') == 'Always' && c.?started.orValue(true)))
  containerStatus: running[0]
  containerName: containerStatus.name
when: phase(object) == 'Pending' && !isDeleted(object) && running.size() > 0
for: 30m # a migration or a download may take a while
since: containerStatus.state.running.?startedAt.optMap(t, timestamp(t))
severity: warning
reason: InitNotFinished
summary: An init container has not finished, so the Pod's other containers cannot start.
advice: Its log says what it waits for.
commands:
  - kubectl logs $name -n $namespace -c $containerName
evidence:
  container: containerName
---
kind: Detection
name: not-ready
resource: {apiVersion: v1, kind: Pod}
let:
  all: object.?status.?containerStatuses.orValue([])
  unready: >-
    all.filter(c, !c.?ready.orValue(true) && !isLooping(c) &&
      (c.?state.?running.hasValue() || phase(object) == 'Running' && c.?state.?terminated.?reason.orValue('') == 'Error'))
  # A readiness gate does this, and so does the node controller when it loses a node.
  heldBack: >-
    object.condition('Ready').?status.orValue('') == 'False' && phase(object) == 'Running' &&
    all.size() > 0 && all.all(c, c.?ready.orValue(false))
  containerStatus: unready[?0].orValue({})
when: (unready.size() > 0 || heldBack) && !isDeleted(object)
for: 10m
since: object.condition('Ready').?lastTransitionTime.optMap(t, timestamp(t))
severity: warning
reason: NotReady
summary: A Pod runs but is not ready, so Services send it nothing.
advice: Look at its readiness probe, and at its log.
evidence:
  containers: optional.ofNonZeroValue(unready.map(c, c.name))
---
kind: Diagnosis
name: held-back
explains: [not-ready]
unless: [node-down]
let:
  closed: object.?spec.?readinessGates.orValue([]).map(gate, !holds(object, gate.conditionType), gate.conditionType)
when: heldBack
evidence:
  gates: optional.ofNonZeroValue(closed)
cases:
  - when: closed.size() > 0
    cause: ReadinessGateClosed
    summary: The containers are ready, but a readiness gate is not.
    advice: Ask the controller that owns the gate. For a load balancer, check its health check and its firewall.
  - when: statuses(object).all(c, c.?ready.orValue(false))
    cause: ReadinessStale
    summary: The containers are ready, but the Pod was marked unready while its node was away, and has stayed so.
    advice: Check that the node is back. If it is, restart its kubelet or delete the Pod.
---
# A controller's pod that was evicted long ago has been replaced, and is only a record.
kind: Detection
name: evicted
resource: {apiVersion: v1, kind: Pod}
let:
  message: object.status.?message.orValue('')
  times: >-
    ([object.status.?startTime] + object.status.?conditions.orValue([]).map(c, c.?lastTransitionTime) +
      statuses(object).map(c, lastRun(c).?finishedAt)).unwrapOpt().map(t, timestamp(t))
when: >-
  object.?status.?reason.orValue('') == 'Evicted' &&
  !(controller(object).hasValue() && times.size() > 0 && now - times.max() > duration('24h'))
severity: warning
reason: Evicted
summary: The kubelet evicted this Pod.
advice: Mend what the message names, and then delete the Pod, which is only a record.
evidence:
  message: object.?status.?message
  node: object.?spec.?nodeName
symptomOf:
  objects: "message.startsWith('The node') ? object.?spec.?nodeName.optMap(name, reference('Node', name)) : optional.none()"
  reasons: [NodePressure]
---
kind: Diagnosis
name: eviction-cause
explains: [evicted]
cases:
  - when: message.matches('(?i)usage of emptydir volume')
    cause: EmptyDirLimitExceeded
    summary: The Pod wrote more to an `emptyDir` volume than its `sizeLimit` allows.
    advice: Raise the `sizeLimit`, or have the program clean up after itself.
  - when: message.matches('exceeds the total limit|exceeded its local ephemeral storage limit')
    cause: StorageLimitExceeded
    summary: The Pod's files and logs passed its own `ephemeral-storage` limit.
    advice: Raise the limit, log less, or write to a volume.
  - when: message.startsWith('The node')
    cause: NodeShortOfResources
    summary: The node ran short, and evicts first the pods that use most beyond their requests.
    advice: Raise the Pod's request for the resource that the message names.
---
kind: Detection
name: pod-failed
resource: {apiVersion: v1, kind: Pod}
let:
  failed: statuses(object).filter(c, c.?state.?terminated.?exitCode.orValue(0) != 0)[?0]
  containerStatus: failed.orValue({})
# A controller replaces its failed pods, and has rules of its own.
when: >-
  phase(object) == 'Failed' && object.status.?reason.orValue('') != 'Evicted' &&
  object.?metadata.?ownerReferences.orValue([]).size() == 0
severity: warning
reason: PodFailed
summary: A Pod has failed, and no controller will replace it.
advice: Read its log with `kubectl logs`, and create it again.
evidence:
  container: failed.?name
  exitCode: failed.?state.?terminated.?exitCode
  reason: object.status.?reason.or(failed.?state.?terminated.?reason)
  message: object.status.?message.or(failed.?state.?terminated.?message)
---
kind: Detection
name: stuck-terminating
resource: {apiVersion: v1, kind: Pod}
when: isDeleted(object)
for: 10m # the timestamp is already the end of the grace period
since: object.?metadata.?deletionTimestamp.optMap(t, timestamp(t))
severity: warning
reason: StuckTerminating
summary: A Pod is still there long after it was deleted.
advice: Check that its node is up, and that the controllers behind its finalizers are running.
evidence:
  finalizers: object.?metadata.?finalizers
  node: object.?spec.?nodeName
