kind: Detection
name: secret-not-synced
resource: [{apiVersion: external-secrets.io/*, kind: ExternalSecret}, {apiVersion: external-secrets.io/*, kind: PushSecret}]
let:
  ready: object.condition('Ready')
# SecretDeleted is the `deletionPolicy` at work.
when: ready.?status.orValue('') == 'False' && ready.?reason.orValue('') != 'SecretDeleted'
for: 2m
since: changedAt(ready)
severity: warning
reason: SecretNotSynced
summary: A secret cannot be synced with its provider, so its copy is missing or out of date.
advice: Check that the remote key exists and that the store may use it. The resource's Events have the provider's error.
evidence:
  reason: ready.?reason
  message: ready.?message
  lastSynced: object.?status.?refreshTime
---
kind: Query
name: store
get:
  reference: storeReference()
  kinds: [{apiVersion: external-secrets.io/*, kind: SecretStore}, {apiVersion: external-secrets.io/*, kind: ClusterSecretStore}]
---
kind: Diagnosis
name: store-not-found
explains: [secret-not-synced]
with: {store: store}
when: storeReference().hasValue() && !store.hasValue()
cause: StoreNotFound
summary: The store that it names does not exist.
advice: Create it, or correct the reference. A SecretStore must be in the same namespace, and a ClusterSecretStore needs its `kind`.
culprit: "storeReference().optMap(ref, {'apiVersion': 'external-secrets.io/v1', 'kind': ref.kind, 'name': ref.name})"
---
kind: Diagnosis
name: store-is-not-ready
explains: [secret-not-synced]
with: {store: store}
when: store.condition('Ready').?status.orValue('') == 'False'
cause: StoreNotReady
summary: Its store cannot reach the provider, or is refused by it.
advice: Mend the store. Its secrets then follow by themselves.
culprit: store
symptomOf: {objects: store}
evidence:
  reason: store.condition('Ready').?reason
  message: store.condition('Ready').?message
---
kind: Query
name: events
events: {}
optional: true
---
kind: Diagnosis
name: provider-error
explains: [secret-not-synced]
unless: [store-not-found, store-is-not-ready]
with: {events: events}
let:
  errors: messages(events, ['UpdateFailed', 'Errored'])
when: errors.size() > 0
cases:
  - when: errors[0].contains('Secret does not exist')
    cause: RemoteKeyNotFound
    summary: The provider has no secret under one of the remote keys.
    advice: Create it there, or correct the key and its path.
  - when: errors[0].matches('(?i)access ?denied|permission ?denied|not authorized|unauthorized')
    cause: AccessDenied
    summary: The store's identity may not use this secret.
    advice: Grant it access at the provider.
  - cause: SyncFailed
    summary: The last attempt to sync failed with an error that the condition leaves out.
    advice: Mend what the error names. To try again at once, change the resource's `force-sync` annotation.
evidence:
  error: errors[0]
---
kind: Detection
name: store-not-ready
resource: [{apiVersion: external-secrets.io/*, kind: SecretStore}, {apiVersion: external-secrets.io/*, kind: ClusterSecretStore}]
with: {events: events}
let:
  ready: object.condition('Ready')
when: ready.?status.orValue('') == 'False'
for: 2m
since: changedAt(ready)
severity: warning
reason: StoreNotReady
summary: A secret store is not ready, so none of its secrets is refreshed.
advice: Check the provider's address and the store's credentials.
evidence:
  reason: ready.?reason
  message: ready.?message
  error: messages(events, ['InvalidProviderConfig', 'ValidationFailed']).first()
---
kind: Detection
name: namespaces-failed
resource: [{apiVersion: external-secrets.io/*, kind: ClusterExternalSecret}, {apiVersion: external-secrets.io/*, kind: ClusterPushSecret}]
let:
  # The conditions differ from version to version, and old ones linger. This list is always current.
  failed: object.?status.?failedNamespaces.orValue([])
when: failed.size() > 0
severity: warning
reason: NamespacesFailed
summary: A cluster-wide secret could not be set up in some of its namespaces.
advice: Often a resource of the same name is already there. Remove it, or choose another name.
evidence:
  namespaces: failed.map(f, f.?namespace.orValue(''))
  reason: failed[0].?reason
