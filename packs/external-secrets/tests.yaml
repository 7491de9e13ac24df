kind: Test
name: the-provider-or-the-store-is-to-blame
files: [fixtures/healthy.yaml]
expect: {findings: [], pending: []}
steps:
  - files: [fixtures/missing-key.yaml]
    expect: {findings: [], pending: [{rule: secret-not-synced}]}
  - after: 2m
    expect: {diagnoses: [{rule: provider-error, evidence: {error: no such remote key}}]}
  - merge: [{kind: Event, metadata: {name: database.1}, message: 'error processing spec.data[0], err: Secret does not exist'}]
    expect: {diagnoses: [{rule: provider-error, cause: RemoteKeyNotFound}]}
  - merge: [{kind: Event, metadata: {name: database.1}, message: AccessDeniedException}]
    expect: {diagnoses: [{rule: provider-error, cause: AccessDenied}]}
  - merge:
      - kind: ClusterSecretStore
        metadata: {name: vault}
        status: {conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-01-01T00:00:00Z'}]}
    expect:
      findings: [{rule: secret-not-synced, symptomOf: [ClusterSecretStore/vault]}, {rule: store-not-ready}]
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
---
kind: Test
name: a-key-may-name-the-store
now: 2026-01-01T01:00:00Z
files: [fixtures/missing-key.yaml]
steps:
  - merge: [{kind: ExternalSecret, metadata: {name: database}, spec: {secretStoreRef: null, data: [{sourceRef: {storeRef: {name: east}}}]}}]
    expect: {diagnoses: [{rule: store-not-found, culprit: east}]}
---
kind: Test
name: pods-that-lack-the-secret-follow-from-it
files: [fixtures/healthy.yaml, fixtures/consumers.yaml]
expect: {diagnoses: []}
steps:
  - merge: [{kind: ExternalSecret, metadata: {name: database}, status: {conditions: [{type: Ready, status: 'False'}]}}]
    expect:
      diagnoses:
        - {rule: environment-awaits-sync, name: reads, symptomOf: [ExternalSecret/database]}
        - {rule: mount-awaits-sync, name: mounts}
        - {rule: pull-awaits-sync, name: pulls}
  - merge: [{kind: ExternalSecret, metadata: {name: database}, spec: {target: {name: other}}}]
    expect: {diagnoses: []}
