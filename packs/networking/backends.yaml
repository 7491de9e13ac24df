kind: Query
name: backend
get:
  reference: item
  kinds: [{apiVersion: v1, kind: Service}]
---
kind: Query
name: slices-of-backend
list:
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  namespace: item.?namespace
  labels: "{'kubernetes.io/service-name': item.name}"
---
kind: Detection
name: backend-down
resource:
  - {apiVersion: networking.k8s.io/v1, kind: Ingress}
  - {apiVersion: gateway.networking.k8s.io/*, kind: HTTPRoute}
  - {apiVersion: gateway.networking.k8s.io/*, kind: GRPCRoute}
forEach: >-
  (object.kind == 'Ingress' ? ingressBackends(object) : routeBackends(object).filter(b, b.?weight.orValue(1) > 0))
    .map(b, {'name': b.name, ?'namespace': b.?namespace}).distinct()
key: item.?namespace.optMap(ns, ns + '/').orValue('') + item.name
with: {service: backend, slices: slices-of-backend}
when: selectsPods(service) && servingAmong(slices).size() == 0
for: 2m
since: (changeTimes(slices) + [createdAt(object), createdAt(service)]).max()
severity: warning
reason: BackendDown
summary: An Ingress or a route sends requests to a Service that has no ready endpoint, so they fail.
symptomOf: {objects: service}
