kind: Function
name: createdAt
params: [o]
returns: timestamp(o.?metadata.?creationTimestamp.orValue('1970-01-01T00:00:00Z'))
---
kind: Function
name: isReady
params: [pod]
returns: pod.condition('Ready').?status.orValue('') == 'True'
---
kind: Function
name: living
params: [pods]
returns: pods.filter(p, !(p.?status.?phase.orValue('') in ['Succeeded', 'Failed']) && !has(p.metadata.deletionTimestamp))
---
kind: Function
name: containers
params: [o]
returns: o.podSpec().?containers.orValue([]) + o.podSpec().?initContainers.orValue([])
---
# A Service may select thousands of pods, of very few templates. They are sorted by name, and so by template.
kind: Function
name: declaredPorts
params: [pods]
returns: >-
  pods.transformList(i, pod, i % (pods.size() / 20 + 1) == 0, containers(pod).map(c, c.?ports.orValue([]))).flatten(2).distinct()
---
# An endpoint that does not say is ready.
kind: Function
name: servingAmong
params: [slices]
returns: slices.filter(s, s.?endpoints.orValue([]).exists(e, e.?conditions.?ready.orValue(true)))
---
# When pods last came, went or changed their readiness behind a Service.
kind: Function
name: changeTimes
params: [slices]
returns: slices.map(s, s.metadata.?annotations[?'endpoints.kubernetes.io/last-change-trigger-time'].parseTime()).unwrapOpt()
---
kind: Function
name: selectsPods
params: [service]
returns: service.?spec.?type.orValue('') != 'ExternalName' && service.?spec.?selector.orValue({}).size() > 0
---
kind: Function
name: isIdle
params: [workload]
returns: workload.?spec.?replicas.orValue(1) == 0
---
kind: Function
name: labelPairs
params: [labels]
returns: labels.orValue({}).transformList(k, v, k + '=' + v)
---
kind: Function
name: ingressBackends
params: [ingress]
returns: >-
  [?ingress.?spec.?defaultBackend.?service] +
  ingress.?spec.?rules.orValue([]).map(r, r.?http.?paths.orValue([]).map(p, [?p.backend.?service])).flatten(2)
---
kind: Function
name: routeBackends
params: [route]
returns: route.?spec.?rules.orValue([]).map(r, r.?backendRefs.orValue([])).flatten().filter(b, b.?kind.orValue('Service') == 'Service')
