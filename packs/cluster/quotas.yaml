kind: Query
name: deployments
list: {apiVersion: apps/v1, kind: Deployment}
---
kind: Query
name: services
list: {apiVersion: v1, kind: Service}
---
# The API server refuses a Service to whoever applies it, and leaves no Event. Refused pods are the `workloads` pack's.
kind: Detection
name: services-exhausted
resource: {apiVersion: v1, kind: ResourceQuota}
with: {deployments: deployments, services: services}
let:
  full: >-
    object.?status.?hard.orValue({}).filter(name, name in ['services', 'count/services'] &&
      !quantity(string(object.status.?used[?name].orValue('0'))).isLessThan(quantity(string(object.status.hard[name]))))
  unserved: >-
    deployments.filter(d, d.spec.?replicas.orValue(1) > 0 &&
      d.podSpec().?containers.orValue([]).exists(c, c.?ports.orValue([]).size() > 0) &&
      !services.exists(s, d.spec.template.matchesLabels(s.?spec.?selector)))
when: full.size() > 0 && unserved.size() > 0
for: 2m
since: unserved.map(d, d.metadata.?creationTimestamp.parseTime()).unwrapOpt().sort().last()
severity: warning
reason: ServicesExhausted
summary: A namespace has all the Services that its quota allows, and a workload with ports has none.
evidence:
  hard: object.status.hard[full[0]]
  withoutService: unserved.map(d, d.metadata.name)
---
kind: Diagnosis
name: service-refused
explains: [services-exhausted]
when: unserved.size() > 0
cause: ServiceQuotaExhausted
summary: The ResourceQuota has no room for the workload's Service.
advice: Raise the quota's `services` or delete one that is not needed, and then apply the Service again.
