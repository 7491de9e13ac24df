kind: Detection
name: unschedulable
resource: {apiVersion: v1, kind: Pod}
let:
  scheduled: object.condition('PodScheduled')
  message: scheduled.?message.orValue('')
  # What follows is about preemption, and repeats these words.
  verdict: message.split('preemption:')[0]
  claims: >-
    object.?spec.?volumes.orValue([]).map(v, v.?persistentVolumeClaim.?claimName
      .or(v.?ephemeral.optMap(e, object.metadata.name + '-' + v.name))).unwrapOpt()
when: >-
  object.?status.?phase.orValue('Pending') == 'Pending' &&
  scheduled.?reason.orValue('') == 'Unschedulable' && !isDeleted(object)
for: 2m # a cluster autoscaler needs about this long
since: changedAt(object, 'PodScheduled').orValue(timestamp(0))
severity: warning
reason: Unschedulable
summary: No node can take this Pod.
advice: The scheduler's message counts the nodes that each requirement rules out.
evidence:
  message: scheduled.?message
symptomOf:
  objects: "verdict.matches('(?i)persistent ?volume') ? claims.map(name, reference('PersistentVolumeClaim', name)) : []"
  reasons: [ClaimPending, ClaimLost, StuckTerminating]
---
kind: Query
name: storage-quotas
list:
  apiVersion: v1
  kind: ResourceQuota
  where: candidate.?spec.?hard.orValue({}).exists(name, name.matches(r'(requests\.storage|persistentvolumeclaims)$'))
optional: true
---
kind: Diagnosis
name: claim-over-quota
explains: [unschedulable]
with: {quotas: storage-quotas}
when: verdict.matches('persistentvolumeclaim "[^"]+" not found') && quotas.size() > 0
cause: StorageQuotaExhausted
summary: The Pod's claim does not exist, and a ResourceQuota that limits storage may have refused it.
advice: Create the claim again. If the quota refuses it, raise the quota or ask for less.
culprit: quotas[0]
evidence:
  hard: quotas[0].spec.hard
  used: quotas[0].?status.?used
---
kind: Diagnosis
name: claim-unbound
explains: [unschedulable]
unless: [claim-over-quota]
cases:
  - when: verdict.matches('persistentvolumeclaim "[^"]+" (not found|is being deleted)')
    cause: ClaimNotFound
    summary: A PersistentVolumeClaim that the Pod mounts does not exist, or is being deleted.
    advice: Create the claim in the Pod's namespace, or correct `claimName`.
  - when: verdict.matches("volume node affinity|PersistentVolume's node affinity|no available volume zone")
    cause: VolumeInOtherZone
    summary: The Pod's volume is in a zone, or on a node, where the Pod cannot run.
    advice: Make room on a node that can reach the volume. For new claims, use a class with `WaitForFirstConsumer`.
  - when: verdict.contains('exceed max volume count')
    cause: TooManyVolumes
    summary: The nodes that the Pod may use have as many volumes attached as they can take.
    advice: Add nodes, or use a kind of machine that takes more disks.
  - when: verdict.matches('(?i)persistent ?volume')
    cause: VolumeUnavailable
    summary: The Pod waits for a PersistentVolumeClaim.
    advice: Its claims say what they wait for, in `kubectl describe pvc`.
---
kind: Diagnosis
name: nodes-full
explains: [unschedulable]
let:
  short: verdict.findAll(r'Insufficient [\w./-]*\w|Too many pods').distinct()
evidence:
  requests: optional.ofNonZeroValue(containers(object).map(c, c.?resources.?requests).unwrapOpt())
cases:
  - when: short == ['Insufficient cpu']
    cause: InsufficientCPU
    summary: The nodes that the Pod may use have too little CPU left for its request.
    advice: Lower its CPU request, or add nodes. Requests count here, and not what pods really use.
  - when: short == ['Insufficient memory']
    cause: InsufficientMemory
    summary: The nodes that the Pod may use have too little memory left for its request.
    advice: Lower its memory request, or add nodes. Requests count here, and not what pods really use.
  - when: short.size() > 0
    cause: InsufficientResources
    summary: The nodes that the Pod may use have too little left for its requests.
    advice: Lower its requests, or add nodes.
---
kind: Diagnosis
name: neighbours-conflict
explains: [unschedulable]
cases:
  - when: verdict.contains('anti-affinity rules')
    cause: PodAntiAffinityConflict
    summary: The nodes that the Pod may use run pods from which a required anti-affinity keeps it.
    advice: Add nodes, run fewer replicas, or make the rule `preferredDuringSchedulingIgnoredDuringExecution`.
  - when: verdict.contains('pod affinity rules')
    cause: PodAffinityUnmatched
    summary: No node that the Pod may use runs the pods that its required affinity asks for.
    advice: Start those pods first, or correct the rule's selector and `topologyKey`.
  - when: verdict.contains('topology spread')
    cause: TopologySpreadUnsatisfiable
    summary: The Pod would break its topology spread constraints on every node that it may use.
    advice: Add nodes where there are too few, or set `whenUnsatisfiable` to ScheduleAnyway.
  - when: verdict.contains('free ports')
    cause: HostPortTaken
    summary: The Pod's `hostPort` is taken on the nodes that it may use.
    advice: Only one Pod on a node can have a host port. Use a Service, or roll out with `maxSurge` 0.
---
# The scheduler gives one reason for each node, and checks cordons, taints and node affinity first.
# So a node that fails for its room, its volumes or its other pods is one that the Pod may use.
kind: Function
name: reachesANode
params: [verdict]
returns: verdict.matches('Insufficient |Too many pods|[Vv]olume|affinity rules|topology spread|free ports')
---
kind: Query
name: nodes
list: {apiVersion: v1, kind: Node}
optional: true
---
# The nodes that the Pod asks for. A control plane that keeps pods off counts only if there is no other.
kind: Function
name: wantedAmong
params: [nodes]
returns: >-
  cel.bind(wanted, nodes.filter(n, object.podSpec().selectsNode(n)),
    optional.ofNonZeroValue(wanted.filter(n, !barringTaints(n).exists(key, key.startsWith('node-role.kubernetes.io/'))))
      .orValue(wanted))
---
kind: Function
name: barringTaints
params: [node]
returns: node.?spec.?taints.orValue([]).map(t, t.effect != 'PreferNoSchedule' && !object.podSpec().tolerates(t), t.key)
---
kind: Function
name: isControlPlane
params: [node]
returns: >-
  node.metadata.?labels.orValue({}).exists(key, value,
    key in ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'] || key == 'kubernetes.io/role' && value == 'master')
---
kind: Function
name: isCordoned
params: [node]
returns: node.?spec.?unschedulable.orValue(false)
---
kind: Diagnosis
name: wanted-nodes-down
explains: [unschedulable]
with: {nodes: nodes}
let:
  # The node controller sets these taints for a node's conditions.
  down: >-
    wantedAmong(nodes).filter(n, !isCordoned(n) && barringTaints(n).size() > 0 &&
      barringTaints(n).all(key, key.startsWith('node.kubernetes.io/')))
when: verdict.contains('taint') && !reachesANode(verdict) && down.size() > 0
cause: NodeDown
summary: The nodes that the Pod may use are not ready, or are under pressure.
symptomOf: {objects: down}
---
kind: Diagnosis
name: no-node-fits
explains: [unschedulable]
unless: [wanted-nodes-down]
with: {nodes: nodes}
let:
  selector: object.?spec.?nodeSelector
  affinity: object.?spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution
  wanted: wantedAmong(nodes)
  open: wanted.filter(n, !isCordoned(n))
  # Terms that only rule nodes out are met by a control plane, but do not ask for it.
  excludesAll: >-
    wanted.size() > 0 && wanted.all(n, isControlPlane(n)) && !nodes.all(n, isControlPlane(n)) && !selector.hasValue() &&
    affinity.value().nodeSelectorTerms.all(term, term.?matchExpressions.orValue([]).exists(e, e.operator in ['NotIn', 'DoesNotExist']))
when: verdict.matches('taint|affinity|selector|unschedulable') && !reachesANode(verdict)
evidence:
  nodeSelector: selector
  taints: optional.ofNonZeroValue(open.map(n, barringTaints(n)).flatten().distinct())
cases:
  - when: nodes.size() > 0 && selector.orValue({}).size() > 0 && !nodes.exists(n, n.matchesLabels(selector))
    cause: NodeSelectorUnmatched
    summary: No node has the labels in the Pod's `nodeSelector`.
    advice: Compare the selector with `kubectl get nodes --show-labels`, and correct it or label a node.
  - when: nodes.size() > 0 && affinity.hasValue() && (!nodes.exists(n, n.matchesNodeSelector(affinity)) || excludesAll)
    cause: NodeAffinityUnmatched
    summary: No node that takes workloads satisfies the Pod's required node affinity.
    advice: Compare its terms with `kubectl get nodes --show-labels`, and correct them or label a node.
  - when: wanted.size() > 0 && open.size() == 0
    cause: NodesCordoned
    summary: Every node that the Pod may use is cordoned.
    advice: Run `kubectl uncordon` on one whose maintenance is over, or let the Pod use other nodes.
  - when: open.size() > 0 && open.all(n, barringTaints(n).size() > 0)
    cause: TaintNotTolerated
    summary: Every node that the Pod may use has a taint that it does not tolerate.
    advice: Add a toleration if the Pod belongs there, or remove the taint.
  - cause: PlacementConstraints
    summary: Cordons, taints or node affinity rule out every node.
    advice: Compare the Pod's tolerations and node selector with the nodes' taints and labels.
---
kind: Detection
name: never-scheduled
resource: {apiVersion: v1, kind: Pod}
when: >-
  phase(object) == 'Pending' && has(object.spec) && !has(object.spec.nodeName) &&
  !object.condition('PodScheduled').hasValue() && object.spec.?schedulingGates.orValue([]).size() == 0 && !isDeleted(object)
for: 2m
since: createdAt(object)
severity: warning
reason: NeverScheduled
summary: No scheduler has looked at this Pod.
evidence:
  scheduler: object.spec.?schedulerName
---
kind: Query
name: scheduler-pods
list: {apiVersion: v1, kind: Pod, namespace: "'kube-system'", labels: "{'component': 'kube-scheduler'}"}
optional: true
---
kind: Diagnosis
name: scheduler-failing
explains: [never-scheduled]
with: {schedulers: scheduler-pods}
when: object.spec.?schedulerName.orValue('default-scheduler') == 'default-scheduler'
cause: SchedulerNotRunning
summary: The scheduler's own pods are failing.
symptomOf: {objects: unreadyAmong(schedulers)}
---
kind: Diagnosis
name: scheduler-absent
explains: [never-scheduled]
unless: [scheduler-failing]
with: {nodes: nodes}
let:
  isDefault: object.spec.?schedulerName.orValue('default-scheduler') == 'default-scheduler'
  hosts: nodes.filter(n, isControlPlane(n))
# Where there is one control plane node, that is where to look.
culprit: 'isDefault && hosts.size() == 1 ? hosts[?0] : optional.none()'
cases:
  - when: isDefault
    cause: SchedulerNotRunning
    summary: The cluster's scheduler is not running, or cannot reach the API server.
    advice: Check kube-scheduler on the control plane, and when its Lease in `kube-system` was last renewed.
  - cause: SchedulerNotRunning
    summary: The scheduler that the Pod names is not running.
    advice: Correct `schedulerName`, or start that scheduler.
