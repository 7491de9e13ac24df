kind: Test
name: services-that-lead-nowhere
files: [fixtures/services.yaml]
expect:
  findings:
    - {rule: no-endpoints, name: typo}
    - {rule: no-endpoints, name: unready}
    - {rule: no-endpoints, name: portless}
    - {rule: idle, name: idle}
    - {rule: endpoints-not-ready, name: partial}
    - {rule: load-balancer-pending, name: no-address}
  pending:
    - {rule: no-endpoints, name: just-made}
  diagnoses:
    - {rule: selector-matches-nothing, name: typo}
    - {rule: no-replicas, name: idle}
    - {rule: pods-not-ready, name: unready}
    - {rule: target-port-missing, name: portless, evidence: {ports: [http]}}
---
kind: Test
name: ingresses-with-broken-references
files: [fixtures/ingresses.yaml]
expect:
  findings:
    - {rule: ingress-backend-missing, name: no-service}
    - {rule: ingress-backend-missing, name: no-port}
    - {rule: ingress-class-missing, name: wrong-class}
    - {rule: ingress-without-class, name: classless}
    - {rule: ingress-certificate-missing, name: no-certificate}
  diagnoses:
    - {rule: service-missing, name: no-service, culprit: gone}
    - {rule: service-port-missing, name: no-port}
---
kind: Test
name: gateways-and-routes-that-are-refused
files: [fixtures/gateways.yaml]
expect:
  findings:
    - {rule: gateway-class-missing, name: wrong-class}
    - {rule: gateway-failing, name: no-certificate}
    - {rule: route-rejected, name: no-backend}
    - {rule: route-rejected, name: no-grant}
    - {rule: route-rejected, name: no-listener}
  pending: []
  diagnoses:
    - {rule: route-backend-missing, name: no-backend}
    - {rule: route-not-permitted, name: no-grant}
    - {rule: route-fits-no-listener, name: no-listener}
---
kind: Test
name: services-that-miss-their-pods
files: [fixtures/ports.yaml]
expect:
  findings:
    - {rule: port-mismatch, name: number}
    - {rule: port-mismatch, name: protocol}
    - {rule: no-endpoints, name: web}
  diagnoses:
    - {rule: port-misses-pods, name: number, cause: TargetPortMismatch}
    - {rule: port-misses-pods, name: protocol, cause: ServiceProtocolMismatch}
    - {rule: selector-matches-nothing, name: web, cause: ServiceSelectorUnmatched, evidence: {labelsOfNamesake: {app: web}}}
  pending:
    - {rule: no-endpoints, name: blip}
---
kind: Test
name: workloads-at-zero
files: [fixtures/idle.yaml]
expect:
  findings:
    - {rule: scaled-to-zero, name: just-now}
    - {rule: scaled-to-zero, name: needed, evidence: {dependents: [Deployment/caller]}}
    - {rule: idle, name: forgotten, severity: info}
  diagnoses:
    - {rule: no-replicas, name: just-now, culprit: just-now}
    - {rule: no-replicas, name: needed, culprit: needed}
    - {rule: no-replicas, name: forgotten, culprit: forgotten}
---
kind: Test
name: addresses-that-no-service-offers
packs: [cluster]
answers: {log-of-workload: ['dial tcp: lookup ledger on 10.96.0.10:53: no such host']}
files: [fixtures/addresses.yaml]
expect:
  findings:
    - {rule: address-invalid, name: wrong-port}
    - {rule: address-invalid, name: wrong-name}
    - {rule: address-invalid, name: wrong-namespace}
    - {rule: address-invalid, name: complains}
    - {rule: cluster-dns-bypassed, name: public-dns}
    - {rule: address-invalid, name: till, symptomOf: [ResourceQuota/services]}
  diagnoses:
    - {rule: address-misses-service, name: wrong-port}
    - {rule: address-misses-service, name: wrong-name}
    - {rule: address-misses-service, name: wrong-namespace}
    - {rule: address-misses-service, name: complains}
    - {rule: own-nameservers, name: public-dns}
    - {rule: service-over-quota, name: till}
---
kind: Test
name: routes-lead-to-their-services
files: [fixtures/backends.yaml]
expect:
  findings:
    - {rule: no-endpoints, name: down}
    - {rule: backend-down, name: web, symptomOf: [Service/down]}
    - {rule: backend-down, name: from-afar, symptomOf: [Service/down]}
    - {rule: route-unserved, name: no-gateway}
  diagnoses:
    - {rule: selector-matches-nothing, name: down}
    - {rule: gateway-missing, name: no-gateway, culprit: gone}
---
kind: Test
name: a-database-of-one-instance-needs-no-replicas
objects:
  - apiVersion: v1
    kind: Service
    metadata: {namespace: shop, name: db-ro, ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: db, uid: u1}]}
    spec: {selector: {database: db, role: replica}}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: shop, name: db-1, labels: {database: db, role: primary}}
    spec: {containers: [{name: db}]}
    status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
expect: {findings: [], pending: []}
steps:
  - merge:
      - {kind: Service, metadata: {name: db-ro}, spec: {selector: {role: primary}}}
      - {kind: Pod, metadata: {name: db-1, labels: {role: replica}}}
    expect: {findings: [{rule: no-endpoints}]}
