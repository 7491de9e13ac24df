kind: Query
name: namesake
get: {apiVersion: apps/v1, kind: Deployment, name: object.metadata.name}
optional: true
---
kind: Function
name: withoutReplicaRole
params: [selector]
returns: selector.transformMap(label, value, !value.matches('^(replicas?|standby|secondary|follower|reader|slave)$'), value)
---
kind: Query
name: pods-in-any-role
list: {apiVersion: v1, kind: Pod, labels: withoutReplicaRole(selector)}
---
kind: Detection
name: no-endpoints
resource: {apiVersion: v1, kind: Service}
with:
  slices: slices
  selected: selected-pods
  deployments: selected-deployments
  statefulSets: selected-statefulsets
  namesake: namesake
  members: pods-in-any-role
let:
  selector: object.?spec.?selector.orValue({})
  firstLabel: labelPairs(object.spec.?selector)[0]
  serving: servingAmong(slices)
  pods: living(selected)
  namedPorts: object.?spec.?ports.orValue([]).map(p, p.?targetPort.orValue(0)).filter(t, type(t) == string)
  missingPorts: namedPorts.filter(name, !declaredPorts(pods).exists(port, port.?name.orValue('') == name))
  # Pods that lack a named port are listed all the same, in a slice with no ports.
  portless: namedPorts.size() > 0 && serving.all(s, s.?ports.orValue([]).size() == 0) && missingPorts.size() > 0
  workloads: deployments + statefulSets
  idleDeployments: deployments.filter(w, isIdle(w))
  idleStatefulSets: statefulSets.filter(w, isIdle(w))
  scaledToZero: pods.size() == 0 && workloads.size() > 0 && workloads.all(w, isIdle(w))
  # A database operator makes a Service for the replicas even when the only instance is the primary.
  hasNoReplicas: >-
    object.metadata.?ownerReferences.hasValue() && pods.size() == 0 &&
    living(members).size() == 1 && isReady(living(members)[0])
  # The Service cannot have lacked these pods for longer than they have been as they are.
  changes: >-
    (pods.size() > 0 ? pods.map(p, p.condition('Ready')) : [namesake.condition('Available')])
      .map(c, c.?lastTransitionTime.parseTime()).unwrapOpt()
when: selectsPods(object) && (serving.size() == 0 || portless) && !scaledToZero && !hasNoReplicas
for: 2m
since: '[createdAt(object), ?changes.sort()[?0]].max()'
severity: warning
reason: NoEndpoints
summary: A Service has no ready endpoint, so connections to it fail.
evidence:
  selector: selector
symptomOf:
  objects: 'pods.size() > 0 ? pods.filter(p, !isReady(p)) : selected + workloads'
---
kind: Diagnosis
name: selector-matches-nothing
explains: [no-endpoints]
when: pods.size() == 0
evidence:
  labelsOfNamesake: 'workloads.size() == 0 ? namesake.?spec.?template.?metadata.?labels : optional.none()'
cases:
  - when: workloads.size() > 0
    cause: WorkloadHasNoPods
    summary: The workload that the Service selects has no running pod.
    advice: Its Events, and those of its ReplicaSet, say why it makes none.
  - when: namesake.hasValue()
    cause: ServiceSelectorUnmatched
    summary: The Service's selector misses the pods of the Deployment that has its name, and no other pod fits.
    advice: Every label in the selector must be in the pod template, with the same value. Correct one of the two.
  - cause: NoMatchingPods
    summary: No running Pod in the namespace has the labels that the Service selects.
    advice: Compare the selector with the labels in the workload's pod template. If the workload is gone, delete the Service.
---
kind: Query
name: events-of-first-pod
events: {of: 'pods[?0]'}
optional: true
---
kind: Diagnosis
name: pods-not-ready
explains: [no-endpoints]
with: {events: events-of-first-pod}
when: pods.size() > 0 && pods.all(p, !isReady(p))
cause: PodsNotReady
summary: The Service selects Pods, but none of them is ready.
advice: Check those Pods' readiness probes, in `kubectl describe pod`.
evidence:
  pods: pods.slice(0, math.least(pods.size(), 5)).map(p, p.metadata.name)
  event: events.filter(e, e.?type.orValue('') == 'Warning')[?0].?message
---
kind: Diagnosis
name: target-port-missing
explains: [no-endpoints]
unless: [selector-matches-nothing, pods-not-ready]
when: missingPorts.size() > 0
cause: TargetPortMissing
summary: The Service's `targetPort` names a port that its Pods do not declare.
advice: Give a container port that name, or use the number.
evidence:
  ports: missingPorts
---
kind: Function
name: targetOf
params: [port]
returns: port.?targetPort.orValue(port.port)
---
kind: Function
name: isAimedAt
params: [port, declared]
returns: targetOf(port) in [dyn(declared.containerPort), declared.?name.orValue('')]
---
kind: Function
name: hits
params: [port, declared]
returns: isAimedAt(port, declared) && port.?protocol.orValue('TCP') == declared.?protocol.orValue('TCP')
---
# A program may listen on a port that it does not declare. Its arguments, variables or probes then tend to name it.
kind: Function
name: impliedPorts
params: [pod]
returns: >-
  containers(pod).map(c,
    (c.?command.orValue([]) + c.?args.orValue([]) + c.?env.orValue([]).map(e, e.?value.orValue('')))
      .map(text, text.capturesAll(r'(?:^|[\s=])(?:(?:0\.0\.0\.0|\[::\]|\w+://[+*0.]+)?:)?(\d{2,5})\b').map(m, int(m[1]))) +
    [c.?livenessProbe, c.?readinessProbe].map(p, [?p.?httpGet.?port, ?p.?tcpSocket.?port, ?p.?grpc.?port])).flatten(2)
---
kind: Query
name: pods-if-known
list: {apiVersion: v1, kind: Pod, labels: object.?spec.?selector}
optional: true
---
kind: Detection
name: port-mismatch
resource: {apiVersion: v1, kind: Service}
with: {selected: pods-if-known}
let:
  pods: living(selected)
  ports: object.spec.?ports.orValue([])
  # This settles nearly every Service, and spares a look at the other pods.
  fitsFirstPod: >-
    pods.size() > 0 && ports.all(port, containers(pods[0]).exists(c, c.?ports.orValue([]).exists(d, hits(port, d))))
  declared: declaredPorts(pods)
  astray: ports.filter(port, !declared.exists(d, hits(port, d)))
  unserved: declared.filter(d, !ports.exists(port, hits(port, d)))
  wrongProtocol: astray.filter(port, unserved.exists(d, isAimedAt(port, d)))
  # One stray port among good ones is usually just not declared, unless its own number is.
  wrongNumber: >-
    astray.filter(port, type(targetOf(port)) == int && !(targetOf(port) in impliedPorts(pods[0])) &&
      (astray.size() == ports.size() || unserved.exists(d, d.containerPort == port.port)))
# Clients of a headless Service dial the pods' own ports.
when: >-
  selectsPods(object) && object.spec.?clusterIP.orValue('') != 'None' && !fitsFirstPod && declared.size() > 0 && astray.size() > 0 &&
  wrongProtocol.size() + wrongNumber.size() > 0 && pods.exists(p, isReady(p))
for: 2m
since: (pods.map(p, createdAt(p)).sort().slice(0, 1) + [createdAt(object)]).max()
severity: warning
reason: PortMismatch
summary: A Service sends connections to a port that its Pods do not declare.
evidence:
  ports: (wrongProtocol + wrongNumber).distinct()
  declared: declared
---
kind: Diagnosis
name: port-misses-pods
explains: [port-mismatch]
cases:
  - when: wrongProtocol.size() > 0
    cause: ServiceProtocolMismatch
    summary: The Pods declare the Service's `targetPort` under another protocol.
    advice: Give the Service's port the same `protocol` as the container's.
  - cause: TargetPortMismatch
    summary: The Service's `targetPort` is none of the ports that its Pods declare.
    advice: Set `targetPort` to the container's port. If the program does listen there, declare that port in the container.
---
kind: Detection
name: endpoints-not-ready
resource: {apiVersion: v1, kind: Service}
with: {slices: slices}
let:
  unready: >-
    slices.map(s, s.?endpoints.orValue([]).filter(e,
      !e.?conditions.?ready.orValue(true) && !e.?conditions.?terminating.orValue(false)).size()).sum()
when: unready > 0 && servingAmong(slices).size() > 0
severity: info # every rollout passes through this
reason: EndpointsNotReady
summary: Some of a Service's endpoints are not ready, and the rest take their traffic.
advice: If it lasts, find the unready Pods with `kubectl get pods`.
evidence: {notReady: unready}
---
kind: Detection
name: load-balancer-pending
resource: {apiVersion: v1, kind: Service}
when: >-
  object.?spec.?type.orValue('') == 'LoadBalancer' && object.?status.?loadBalancer.hasValue() &&
  object.?status.?loadBalancer.?ingress.orValue([]).size() == 0 && object.?spec.?externalIPs.orValue([]).size() == 0 &&
  object.?metadata.?creationTimestamp.hasValue() && !object.?metadata.?deletionTimestamp.hasValue()
for: 10m
since: timestamp(object.metadata.creationTimestamp)
severity: warning
reason: LoadBalancerPending
summary: A Service of type LoadBalancer has been given no address.
advice: Its Events give the provider's error. If there are none, the cluster has no load balancer controller for it.
