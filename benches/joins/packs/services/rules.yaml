kind: Query
name: slices
list:
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  labels: "{'kubernetes.io/service-name': object.metadata.name}"
---
kind: Query
name: pods
list: {apiVersion: v1, kind: Pod, labels: object.spec.selector}
---
kind: Detection
name: endpoints-missing
resource: {apiVersion: v1, kind: Service}
with: {slices: slices, pods: pods}
when: >-
  slices.map(s, s.endpoints.filter(e, e.conditions.ready).size()).sum() <
  pods.filter(p, p.status.phase == 'Running').size()
severity: warning
reason: EndpointsMissing
summary: The Service has fewer ready endpoints than running Pods.
