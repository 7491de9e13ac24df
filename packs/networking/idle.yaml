# A Service whose workload has no replicas. With an autoscaler or an operator behind that, it is no finding.
kind: Function
name: stoppedByHand
params: [workloads, pods, autoscalers]
returns: >-
  workloads.size() > 0 && workloads.all(w, isIdle(w) && !w.metadata.?ownerReferences.hasValue()) && living(pods).size() == 0 &&
  !autoscalers.exists(a, workloads.exists(w, a.spec.scaleTargetRef.kind == w.kind && a.spec.scaleTargetRef.name == w.metadata.name))
---
# No field says when a workload was scaled, so this is the last sign of any change.
kind: Function
name: stoppedAt
params: [workload, events, slices]
returns: >-
  ([createdAt(workload)] + changeTimes(slices) +
    (events.map(e, e.?lastTimestamp) + workload.?status.?conditions.orValue([]).map(c, c.?lastUpdateTime))
      .map(time, time.parseTime()).unwrapOpt()).max()
---
# KEDA, too, keeps one of these while the workload is at zero.
kind: Query
name: autoscalers
list:
  apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  where: candidate.spec.scaleTargetRef.name == workloads[0].metadata.name
optional: true
---
kind: Query
name: events-of-workload
events: {of: 'workloads[0]'}
optional: true
---
kind: Query
name: slices-if-known
list:
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  labels: "{'kubernetes.io/service-name': object.metadata.name}"
optional: true
---
kind: Query
name: dependent-ingresses
list:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  where: object.metadata.name in ingressBackends(candidate).map(b, b.name)
optional: true
---
kind: Query
name: dependent-routes
list:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  where: object.metadata.name in routeBackends(candidate).map(b, b.?weight.orValue(1) > 0, b.name)
optional: true
---
kind: Query
name: dependent-deployments
list:
  apiVersion: apps/v1
  kind: Deployment
  where: object.metadata.name in servicesCalledBy(candidate) && !isIdle(candidate)
optional: true
---
kind: Query
name: dependent-statefulsets
list:
  apiVersion: apps/v1
  kind: StatefulSet
  where: object.metadata.name in servicesCalledBy(candidate) && !isIdle(candidate)
optional: true
---
kind: Detection
name: scaled-to-zero
resource: {apiVersion: v1, kind: Service}
with:
  pods: pods-if-known
  deployments: selected-deployments
  statefulSets: selected-statefulsets
  autoscalers: autoscalers
  events: events-of-workload
  slices: slices-if-known
  ingresses: dependent-ingresses
  routes: dependent-routes
  callers: dependent-deployments
  statefulCallers: dependent-statefulsets
let:
  workloads: deployments + statefulSets
  stopped: stoppedAt(workloads[0], events, slices)
  dependents: ingresses + routes + callers + statefulCallers
when: >-
  selectsPods(object) && stoppedByHand(workloads, pods, autoscalers) &&
  (now - stopped < duration('1h') || dependents.size() > 0)
for: 0s
since: stopped
severity: warning
reason: ScaledToZero
summary: A Service has no pods, since its workload has just been scaled to zero or is still needed.
evidence:
  dependents: optional.ofNonZeroValue(dependents.map(d, d.kind + '/' + d.metadata.name))
---
kind: Detection
name: idle
resource: {apiVersion: v1, kind: Service}
with:
  pods: pods-if-known
  deployments: selected-deployments
  statefulSets: selected-statefulsets
  autoscalers: autoscalers
  events: events-of-workload
  slices: slices-if-known
  ingresses: dependent-ingresses
  routes: dependent-routes
  callers: dependent-deployments
  statefulCallers: dependent-statefulsets
let:
  workloads: deployments + statefulSets
when: >-
  selectsPods(object) && stoppedByHand(workloads, pods, autoscalers) &&
  now - stoppedAt(workloads[0], events, slices) >= duration('1h') && size(ingresses + routes + callers + statefulCallers) == 0
severity: info
reason: ScaledToZero
summary: A Service's workload has long been scaled to zero, and nothing in its namespace is seen to need it.
---
kind: Diagnosis
name: no-replicas
explains: [scaled-to-zero, idle]
when: workloads.size() > 0
cause: ScaledToZero
summary: The workload has `replicas` 0, and no autoscaler or operator is behind that.
advice: Scale it up with `kubectl scale`, or delete it and its Service if they are no longer needed.
culprit: workloads[0]
