kind: Function
name: isCurrent
params: [condition]
returns: >-
  condition.?observedGeneration.optMap(seen, seen >= object.?metadata.?generation.orValue(0)).orValue(true) &&
  condition.?reason.orValue('') != 'Pending'
---
kind: Detection
name: gateway-failing
resource:
  - {apiVersion: gateway.networking.k8s.io/*, kind: Gateway}
  - {apiVersion: gateway.networking.k8s.io/*, kind: GatewayClass}
let:
  failures: >-
    (object.?status.?conditions.orValue([]) + object.?status.?listeners.orValue([]).map(l, l.?conditions.orValue([])).flatten())
      .filter(c, isCurrent(c) && (c.?status.orValue('') == 'False' ?
          c.?type.orValue('') in ['Accepted', 'Programmed', 'ResolvedRefs'] :
          c.?status.orValue('') == 'True' && c.?type.orValue('') == 'Conflicted'))
when: failures.size() > 0
for: 2m # an address takes a while
since: timestamp(failures[0].?lastTransitionTime.orValue('1970-01-01T00:00:00Z'))
severity: warning
reason: GatewayNotProgrammed
summary: A Gateway, one of its listeners, or a GatewayClass is not in service.
advice: The message is its controller's. A missing certificate, a clash of ports or a lack of addresses is the usual cause.
evidence:
  condition: failures[0].?type
  reason: failures[0].?reason
  message: failures[0].?message
---
kind: Query
name: gateway-class
get: {apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, name: object.?spec.?gatewayClassName}
---
kind: Detection
name: gateway-class-missing
resource: {apiVersion: gateway.networking.k8s.io/*, kind: Gateway}
with: {class: gateway-class}
when: "!(object.condition('Accepted').?status.orValue('') in ['True', 'False']) && !class.hasValue()"
severity: warning
reason: GatewayClassNotFound
summary: A Gateway names a class that does not exist, so no controller serves it.
advice: Pick one from `kubectl get gatewayclass`, or install its controller.
evidence:
  class: object.?spec.?gatewayClassName
---
kind: Detection
name: route-rejected
resource:
  - {apiVersion: gateway.networking.k8s.io/*, kind: HTTPRoute}
  - {apiVersion: gateway.networking.k8s.io/*, kind: GRPCRoute}
let:
  failures: >-
    object.?status.?parents.orValue([]).map(p, p.?conditions.orValue([])).flatten()
      .filter(c, isCurrent(c) && c.?status.orValue('') == 'False' && c.?type.orValue('') in ['Accepted', 'ResolvedRefs'])
  reasons: failures.map(c, c.?reason.orValue(''))
when: failures.size() > 0
severity: warning
reason: RouteRejected
summary: A Gateway refuses a route, or cannot resolve its backends.
advice: The message is that of the Gateway's controller.
evidence:
  reasons: reasons
  message: failures[0].?message
---
kind: Diagnosis
name: route-backend-missing
explains: [route-rejected]
when: "'BackendNotFound' in reasons"
cause: BackendNotFound
summary: A Service in the route's `backendRefs` does not exist, so its share of requests fails.
advice: Correct the name and the namespace, or create the Service.
---
kind: Diagnosis
name: route-not-permitted
explains: [route-rejected]
when: sets.intersects(reasons, ['RefNotPermitted', 'NotAllowedByListeners'])
cause: NotPermitted
summary: The route crosses a namespace without leave from the other side.
advice: Add a ReferenceGrant beside the backend, or widen the listener's `allowedRoutes`.
---
kind: Diagnosis
name: route-fits-no-listener
explains: [route-rejected]
when: sets.intersects(reasons, ['NoMatchingListenerHostname', 'NoMatchingParent'])
cause: NoMatchingListener
summary: No listener of the Gateway has the route's hostname, section name or port.
advice: Compare the route's `hostnames` and `parentRefs` with the Gateway's listeners.
---
kind: Query
name: parent-gateway
get:
  reference: item
  kinds: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway}]
---
# Only a Gateway's controller writes a route's status, so a route that none serves has no conditions.
kind: Detection
name: route-unserved
resource:
  - {apiVersion: gateway.networking.k8s.io/*, kind: HTTPRoute}
  - {apiVersion: gateway.networking.k8s.io/*, kind: GRPCRoute}
forEach: >-
  object.?spec.?parentRefs.orValue([])
    .map(p, p.?kind.orValue('Gateway') == 'Gateway', {'name': p.name, ?'namespace': p.?namespace}).distinct()
key: item.?namespace.optMap(ns, ns + '/').orValue('') + item.name
with: {gateway: parent-gateway}
when: >-
  object.?metadata.?creationTimestamp.hasValue() &&
  !object.?status.?parents.orValue([]).exists(p, p.?parentRef.?name.orValue('') == item.name) &&
  gateway.condition('Programmed').?status.orValue('') != 'True'
for: 2m
since: createdAt(object)
severity: warning
reason: RouteUnserved
summary: A route's Gateway does not exist or is not in service, so nothing serves the route.
symptomOf: {objects: gateway}
---
kind: Diagnosis
name: gateway-missing
explains: [route-unserved]
when: '!gateway.hasValue()'
cause: GatewayNotFound
summary: The Gateway in the route's `parentRefs` does not exist.
advice: Correct its name and its `namespace`, which defaults to the route's own.
culprit: "{'apiVersion': 'gateway.networking.k8s.io/v1', 'kind': 'Gateway', 'name': item.name, ?'namespace': item.?namespace}"
