kind: Test
name: a-queue-follows-its-broker
packs: [nodes]
files: [fixtures/objects.yaml]
expect:
  findings: []
steps:
  - after: 10m
    delete: [Queue/skewed, Queue/ignored, Queue/sandboxed]
    expect:
      findings:
        - {rule: broker-down, commands: [kubectl describe broker main -n shop]}
        - {rule: stalled, name: orders, symptomOf: [Broker/main]}
      diagnoses: [{rule: no-broker}]
      problems: [{rule: broker-down, cause: BrokerDown, culprit: main}]
---
kind: Test
name: a-skewed-queue-is-rebalanced
objects:
  - {apiVersion: acme.example/v1, kind: Queue, metadata: {name: a, namespace: shop}, spec: {}, status: {state: stalled and skewed}}
steps:
  - after: 10m
    expect:
      diagnoses: [{rule: why-stalled, cause: Skewed}]
  - apply: true
    merge: [{kind: Queue, metadata: {name: a}, status: {state: lost}}]
    expect: {check: failed}
