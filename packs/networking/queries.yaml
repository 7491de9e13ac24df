kind: Query
name: slices
list:
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  labels: "{'kubernetes.io/service-name': object.metadata.name}"
---
kind: Query
name: selected-pods
list: {apiVersion: v1, kind: Pod, labels: object.?spec.?selector}
---
# The workloads whose pods a Service would select. The first term of each is there to be indexed.
kind: Query
name: selected-deployments
list:
  apiVersion: apps/v1
  kind: Deployment
  where: >-
    labelPairs(object.spec.?selector)[0] in labelPairs(candidate.?spec.?template.?metadata.?labels) &&
    candidate.spec.template.matchesLabels(object.spec.selector)
optional: true
---
kind: Query
name: selected-statefulsets
list:
  apiVersion: apps/v1
  kind: StatefulSet
  where: >-
    labelPairs(object.spec.?selector)[0] in labelPairs(candidate.?spec.?template.?metadata.?labels) &&
    candidate.spec.template.matchesLabels(object.spec.selector)
optional: true
