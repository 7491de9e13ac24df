kind: Detection
name: api-unavailable
resource: {apiVersion: apiregistration.k8s.io/v1, kind: APIService}
let:
  available: object.condition('Available')
when: available.?status.orValue('') == 'False'
for: 5m
since: available.?lastTransitionTime.parseTime()
severity: warning
reason: APIUnavailable
summary: An aggregated API does not answer, which breaks its clients and keeps namespaces from being deleted.
evidence:
  reason: available.?reason
  message: available.?message
symptomOf:
  objects: >-
    object.?spec.?service.optMap(s, {'apiVersion': 'v1', 'kind': 'Service', ?'namespace': s.?namespace, ?'name': s.?name})
---
kind: Diagnosis
name: api-server-missing
explains: [api-unavailable]
let:
  reason: available.?reason.orValue('')
cases:
  - when: reason == 'ServiceNotFound'
    cause: ServiceNotFound
    summary: The API's Service does not exist.
    advice: If its add-on was uninstalled, delete this APIService too. Otherwise install the add-on again.
  - when: reason in ['MissingEndpoints', 'EndpointsNotFound']
    cause: NoEndpoints
    summary: No ready pod stands behind the API's Service.
    advice: Bring the add-on's pods back.
  - when: reason == 'FailedDiscoveryCheck'
    cause: APIUnreachable
    summary: The API's pods are ready, but the control plane gets no good answer from them.
    advice: Check the firewall and any NetworkPolicy between the control plane and the pods' port.
