kind: Test
name: services-that-lead-nowhere
files: [fixtures/services.yaml]
expect:
  findings:
    - {rule: no-endpoints, name: typo}
    - {rule: no-endpoints, name: unready}
    - {rule: no-endpoints, name: portless}
    - {rule: endpoints-not-ready, name: partial}
    - {rule: load-balancer-pending, name: no-address}
  pending:
    - {rule: no-endpoints, name: just-made}
  diagnoses:
    - {rule: selector-matches-nothing, name: typo}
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
