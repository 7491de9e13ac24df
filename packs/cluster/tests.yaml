kind: Test
name: each-fault-of-a-cluster
files: [fixtures/faults.yaml]
expect:
  findings:
    - {rule: api-unavailable, name: v1.metrics.example}
    - {rule: stuck-terminating, name: blind, symptomOf: [APIService/v1.metrics.example]}
    - {rule: stuck-terminating, name: full}
    - {rule: stuck-terminating, name: balancer}
    - {rule: services-exhausted, name: spent, evidence: {withoutService: [web]}}
    - {rule: proxy-down, name: bad}
    - {rule: attachment-failing, name: refused}
  diagnoses:
    - {rule: api-server-missing, name: v1.metrics.example, cause: ServiceNotFound}
    - {rule: api-blocks-deletion, name: blind}
    - {rule: namespace-not-empty, name: full, cause: ContentRemaining}
    - {rule: service-refused, name: spent}
    - {rule: proxy-not-ready, name: bad}
