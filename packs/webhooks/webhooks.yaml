kind: Function
name: calledThroughService
params: [failurePolicy]
returns: >-
  object.?webhooks.orValue([]).filter(hook, hook.?failurePolicy.orValue('Fail') == failurePolicy &&
    has(hook.clientConfig.service) && hook.?rules.orValue([]).size() > 0)
---
kind: Function
name: isServing
params: [slices]
returns: slices.exists(s, s.?endpoints.orValue([]).exists(e, e.?conditions.?ready.orValue(true)))
---
kind: Function
name: serviceOf
params: [hook]
returns: >-
  {'apiVersion': 'v1', 'kind': 'Service', 'namespace': hook.clientConfig.service.namespace, 'name': hook.clientConfig.service.name}
---
# A chart creates the configuration before its pods are up, and a lone pod is sometimes replaced.
kind: Function
name: downSince
params: [slices]
returns: >-
  (slices.map(s, s.metadata.?annotations[?'endpoints.kubernetes.io/last-change-trigger-time'].parseTime()).unwrapOpt() +
    [timestamp(object.?metadata.?creationTimestamp.orValue('1970-01-01T00:00:00Z'))]).max()
---
kind: Query
name: service
get:
  apiVersion: v1
  kind: Service
  name: item.clientConfig.?service.?name
  namespace: item.clientConfig.?service.?namespace
---
kind: Query
name: slices
list:
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  namespace: item.clientConfig.?service.?namespace
  labels: "{?'kubernetes.io/service-name': item.clientConfig.?service.?name}"
---
kind: Detection
name: unreachable
resource:
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration}
forEach: calledThroughService('Fail')
key: item.name
with: {service: service, slices: slices}
let:
  port: item.clientConfig.service.?port.orValue(443)
  hasPort: service.?spec.?ports.orValue([]).exists(p, p.port == port)
  serving: isServing(slices)
  culprit: serviceOf(item)
when: service.?spec.?type.orValue('') != 'ExternalName' && (!hasPort || !serving)
for: 2m
since: downSince(slices)
severity: critical
reason: WebhookUnreachable
summary: The API server cannot call an admission webhook, and refuses every request that it matches.
advice: Bring its Service back. In an emergency set `failurePolicy` to Ignore, which lets requests pass unchecked.
evidence:
  service: item.clientConfig.service.namespace + '/' + item.clientConfig.service.name
symptomOf: {objects: 'hasPort ? [culprit] : []'}
---
kind: Detection
name: bypassed
resource:
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration}
forEach: calledThroughService('Ignore')
key: item.name
with: {service: service, slices: slices}
let:
  port: item.clientConfig.service.?port.orValue(443)
  hasPort: service.?spec.?ports.orValue([]).exists(p, p.port == port)
  serving: isServing(slices)
  culprit: serviceOf(item)
when: service.?spec.?type.orValue('') != 'ExternalName' && (!hasPort || !serving)
for: 2m
since: downSince(slices)
severity: warning
reason: WebhookBypassed
summary: The API server cannot call an admission webhook, and lets requests pass without it.
advice: Bring its Service back, and then check the objects that were admitted meanwhile.
evidence:
  service: item.clientConfig.service.namespace + '/' + item.clientConfig.service.name
symptomOf: {objects: 'hasPort ? [culprit] : []'}
---
kind: Diagnosis
name: service-missing
explains: [unreachable, bypassed]
when: '!service.hasValue()'
cause: ServiceNotFound
summary: The webhook's Service does not exist.
advice: If its add-on was uninstalled, delete this configuration too. Otherwise install the add-on again.
culprit: culprit
---
kind: Diagnosis
name: port-missing
explains: [unreachable, bypassed]
when: service.hasValue() && !hasPort
cause: PortNotFound
summary: The webhook's Service does not have the port that it calls.
advice: Set `clientConfig.service.port`, which defaults to 443, to a port of the Service.
culprit: culprit
evidence: {port: port}
---
kind: Diagnosis
name: no-ready-pod
explains: [unreachable, bypassed]
when: hasPort && !serving
cause: NoEndpoints
summary: No ready pod stands behind the webhook's Service.
advice: Bring its pods back. If the webhook blocks its own pods, exempt their namespace.
culprit: culprit
