kind: Test
name: the-provider-or-the-store-is-to-blame
files: [fixtures/healthy.yaml]
expect: {findings: [], pending: []}
steps:
  - files: [fixtures/missing-key.yaml]
    expect: {findings: [], pending: [{rule: secret-not-synced}]}
  - after: 2m
    expect: {diagnoses: [{rule: provider-error, evidence: {error: no such remote key}}]}
  - merge:
      - kind: ClusterSecretStore
        metadata: {name: vault}
        status: {conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-01-01T00:00:00Z'}]}
    expect:
      findings: [{rule: secret-not-synced}, {rule: store-not-ready}]
      diagnoses: [{rule: store-is-not-ready, culprit: vault}]
---
kind: Test
name: a-reference-with-no-kind-is-to-a-namespaced-store
files: [fixtures/healthy.yaml]
steps:
  - merge: [{kind: PushSecret, metadata: {name: export}, status: {conditions: [{type: Ready, status: 'False', reason: Errored}]}}]
    expect: {diagnoses: [{rule: store-not-found, name: export, culprit: vault}]}
---
kind: Test
name: a-deletion-by-policy-is-no-fault
files: [fixtures/healthy.yaml]
steps:
  - merge: [{kind: ExternalSecret, metadata: {name: database}, status: {conditions: [{type: Ready, status: 'False', reason: SecretDeleted}]}}]
    expect: {findings: [], pending: []}
---
kind: Test
name: failed-namespaces-are-named
files: [fixtures/healthy.yaml]
steps:
  - merge: [{kind: ClusterExternalSecret, metadata: {name: registry}, status: {failedNamespaces: [{namespace: blog}]}}]
    expect: {findings: [{rule: namespaces-failed, evidence: {namespaces: [blog]}}]}
