kind: Query
name: slices
list:
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  labels: "{'kubernetes.io/service-name': object.metadata.name}"
---
kind: Query
name: selected-pods
list: {apiVersion: v1, kind: Pod, labels: selector}
---
kind: Query
name: idle-deployments
list:
  apiVersion: apps/v1
  kind: Deployment
  # The first term is there to be indexed.
  where: >-
    firstLabel in (candidate.?spec.?replicas.orValue(1) > 0 ? [] :
      candidate.?spec.?template.?metadata.?labels.orValue({}).transformList(k, v, k + '=' + v)) &&
    selector.all(k, v, candidate.?spec.?template.?metadata.?labels[?k] == optional.of(v))
---
kind: Query
name: idle-statefulsets
list:
  apiVersion: apps/v1
  kind: StatefulSet
  where: >-
    firstLabel in (candidate.?spec.?replicas.orValue(1) > 0 ? [] :
      candidate.?spec.?template.?metadata.?labels.orValue({}).transformList(k, v, k + '=' + v)) &&
    selector.all(k, v, candidate.?spec.?template.?metadata.?labels[?k] == optional.of(v))
---
kind: Detection
name: no-endpoints
resource: {apiVersion: v1, kind: Service}
with:
  slices: slices
  selected: selected-pods
  idleDeployments: idle-deployments
  idleStatefulSets: idle-statefulsets
let:
  selector: object.?spec.?selector.orValue({})
  firstLabel: selector.transformList(k, v, k + '=' + v)[0]
  # An endpoint that does not say is ready.
  serving: slices.filter(s, s.?endpoints.orValue([]).exists(e, e.?conditions.?ready.orValue(true)))
  pods: >-
    selected.filter(p, !(p.?status.?phase.orValue('') in ['Succeeded', 'Failed']) && !has(p.metadata.deletionTimestamp))
  namedPorts: object.?spec.?ports.orValue([]).map(p, p.?targetPort.orValue(0)).filter(t, type(t) == string)
  missingPorts: >-
    namedPorts.filter(name, !pods.exists(p,
      (p.?spec.?containers.orValue([]) + p.?spec.?initContainers.orValue([]))
        .exists(c, c.?ports.orValue([]).exists(port, port.?name.orValue('') == name))))
  # Pods that lack a named port are listed all the same, in a slice with no ports.
  portless: namedPorts.size() > 0 && serving.all(s, s.?ports.orValue([]).size() == 0) && missingPorts.size() > 0
  scaledToZero: pods.size() == 0 && (idleDeployments.size() > 0 || idleStatefulSets.size() > 0)
when: >-
  object.?spec.?type.orValue('') != 'ExternalName' && selector.size() > 0 &&
  (serving.size() == 0 || portless) && !scaledToZero
for: 2m
since: timestamp(object.?metadata.?creationTimestamp.orValue('1970-01-01T00:00:00Z'))
severity: warning
reason: NoEndpoints
summary: A Service has no ready endpoint, so connections to it fail.
evidence:
  selector: selector
---
kind: Diagnosis
name: selector-matches-nothing
explains: [no-endpoints]
when: pods.size() == 0
cause: NoMatchingPods
summary: No running Pod in the namespace has the labels that the Service selects.
advice: Compare the selector with the labels in the workload's pod template.
---
kind: Query
name: events-of-first-pod
events: {of: 'pods[?0]'}
---
kind: Diagnosis
name: pods-not-ready
explains: [no-endpoints]
with: {events: events-of-first-pod}
when: pods.size() > 0 && pods.all(p, p.condition('Ready').?status.orValue('') != 'True')
cause: PodsNotReady
summary: The Service selects Pods, but none of them is ready.
advice: Look at the findings for those Pods, and at their readiness probes.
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
kind: Detection
name: endpoints-not-ready
resource: {apiVersion: v1, kind: Service}
with: {slices: slices}
let:
  unready: >-
    slices.map(s, s.?endpoints.orValue([]).filter(e,
      !e.?conditions.?ready.orValue(true) && !e.?conditions.?terminating.orValue(false)).size()).sum()
when: unready > 0 && slices.exists(s, s.?endpoints.orValue([]).exists(e, e.?conditions.?ready.orValue(true)))
severity: info # every rollout passes through this
reason: EndpointsNotReady
summary: Some of a Service's endpoints are not ready, and the rest take their traffic.
advice: If it lasts, look at the findings for its Pods.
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
