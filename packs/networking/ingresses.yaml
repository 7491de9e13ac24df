kind: Query
name: backend-service
get: {apiVersion: v1, kind: Service, name: item}
---
kind: Detection
name: ingress-backend-missing
resource: {apiVersion: networking.k8s.io/v1, kind: Ingress}
# The AWS controller takes the port name `use-annotation` for an action of its own.
forEach: ingressBackends(object).map(b, b.?port.?name.orValue('') != 'use-annotation', b.name).distinct()
key: item
with: {service: backend-service}
let:
  ports: ingressBackends(object).map(b, b.name == item && has(b.port), b.port)
  missingPorts: >-
    ports.filter(port, !service.?spec.?ports.orValue([]).exists(p,
      has(port.name) ? p.?name == port.?name : p.port == port.?number.orValue(0)))
when: "!service.hasValue() || service.?spec.?type.orValue('') != 'ExternalName' && missingPorts.size() > 0"
severity: warning
reason: BackendNotFound
summary: An Ingress sends requests to a Service or a port that does not exist.
---
kind: Diagnosis
name: service-missing
explains: [ingress-backend-missing]
when: '!service.hasValue()'
cause: ServiceNotFound
summary: The Ingress's namespace has no Service of that name.
advice: Correct the name, or create the Service. An Ingress cannot reach into another namespace.
culprit: "{'apiVersion': 'v1', 'kind': 'Service', 'name': item}"
---
kind: Diagnosis
name: service-port-missing
explains: [ingress-backend-missing]
when: service.hasValue()
cause: PortNotFound
summary: The Service does not have the port that the Ingress names.
advice: Use the Service's `port` or its name, not the `targetPort`.
culprit: service
evidence: {ports: missingPorts}
---
kind: Query
name: ingress-class
get: {apiVersion: networking.k8s.io/v1, kind: IngressClass, name: object.?spec.?ingressClassName}
---
kind: Detection
name: ingress-class-missing
resource: {apiVersion: networking.k8s.io/v1, kind: Ingress}
with: {class: ingress-class}
# An address shows that some controller serves it all the same.
when: >-
  object.?spec.?ingressClassName.hasValue() && object.?status.?loadBalancer.?ingress.orValue([]).size() == 0 &&
  !class.hasValue()
severity: warning
reason: IngressClassNotFound
summary: An Ingress names a class that does not exist, so no controller serves it.
advice: Pick one from `kubectl get ingressclass`, or install its controller.
evidence:
  class: object.?spec.?ingressClassName
---
kind: Detection
name: ingress-without-class
resource: {apiVersion: networking.k8s.io/v1, kind: Ingress}
when: >-
  !object.?spec.?ingressClassName.hasValue() && !object.?metadata.?annotations[?'kubernetes.io/ingress.class'].hasValue() &&
  object.?status.?loadBalancer.?ingress.orValue([]).size() == 0
severity: info
reason: NoIngressClass
summary: An Ingress has no class and no address, so it may be that no controller serves it.
advice: Set `spec.ingressClassName`.
---
kind: Query
name: tls-secret
get: {apiVersion: v1, kind: Secret, name: item}
---
kind: Detection
name: ingress-certificate-missing
resource: {apiVersion: networking.k8s.io/v1, kind: Ingress}
forEach: object.?spec.?tls.orValue([]).map(t, t.?secretName.orValue('')).filter(name, name != '').distinct()
key: item
with: {secret: tls-secret}
when: '!secret.hasValue()'
for: 10m # an issuer may be at work
since: createdAt(object)
severity: warning
reason: TLSSecretNotFound
summary: An Ingress's TLS Secret does not exist, so clients get the wrong certificate or none.
advice: Create the Secret in the Ingress's namespace, or look at the Certificate that should.
