kind: Detection
name: secret-not-synced
resource: [{apiVersion: external-secrets.io/*, kind: ExternalSecret}, {apiVersion: external-secrets.io/*, kind: PushSecret}]
let:
  ready: object.condition('Ready')
# SecretDeleted is the `deletionPolicy` at work.
when: ready.?status.orValue('') == 'False' && ready.?reason.orValue('') != 'SecretDeleted'
for: 2m
since: ready.?lastTransitionTime.or(object.?metadata.?creationTimestamp).optMap(t, timestamp(t))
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
name: namespaced-store
get: {apiVersion: external-secrets.io/*, kind: SecretStore, name: reference.?name}
---
kind: Query
name: cluster-store
get: {apiVersion: external-secrets.io/*, kind: ClusterSecretStore, name: reference.?name}
---
kind: Diagnosis
name: store-not-found
explains: [secret-not-synced]
with: {namespaced: namespaced-store, clusterWide: cluster-store}
let:
  reference: object.?spec.?secretStoreRef.or(object.?spec.?secretStoreRefs[?0])
  kind: "reference.?kind.orValue('') == 'ClusterSecretStore' ? 'ClusterSecretStore' : 'SecretStore'"
when: "reference.?name.orValue('') != '' && !(kind == 'SecretStore' ? namespaced : clusterWide).hasValue()"
cause: StoreNotFound
summary: The store that it names does not exist.
advice: Create it, or correct the reference. A SecretStore must be in the same namespace, and a ClusterSecretStore needs its `kind`.
culprit: "{'apiVersion': 'external-secrets.io/v1', 'kind': kind, 'name': reference.?name.orValue('')}"
---
kind: Diagnosis
name: store-is-not-ready
explains: [secret-not-synced]
with: {namespaced: namespaced-store, clusterWide: cluster-store}
let:
  reference: object.?spec.?secretStoreRef.or(object.?spec.?secretStoreRefs[?0])
  store: "reference.?kind.orValue('') == 'ClusterSecretStore' ? clusterWide : namespaced"
when: store.condition('Ready').?status.orValue('') == 'False'
cause: StoreNotReady
summary: Its store cannot reach the provider, or is refused by it.
advice: Mend the store. Its secrets then follow by themselves.
culprit: store
evidence:
  reason: store.condition('Ready').?reason
  message: store.condition('Ready').?message
---
kind: Query
name: events
events: {}
---
kind: Diagnosis
name: provider-error
explains: [secret-not-synced]
unless: [store-not-found, store-is-not-ready]
with: {events: events}
let:
  failures: events.filter(e, e.?reason.orValue('') in ['UpdateFailed', 'Errored'])
when: failures.size() > 0
cause: SyncFailed
summary: The last attempt to sync failed with an error that the condition leaves out.
advice: Mend what the error names. To try again at once, change the resource's `force-sync` annotation.
evidence:
  error: failures[0].?message
---
kind: Detection
name: store-not-ready
resource: [{apiVersion: external-secrets.io/*, kind: SecretStore}, {apiVersion: external-secrets.io/*, kind: ClusterSecretStore}]
let:
  ready: object.condition('Ready')
when: ready.?status.orValue('') == 'False'
for: 2m
since: ready.?lastTransitionTime.or(object.?metadata.?creationTimestamp).optMap(t, timestamp(t))
severity: warning
reason: StoreNotReady
summary: A secret store is not ready, so none of its secrets is refreshed.
advice: Check the provider's address and the store's credentials. The store's Events have the provider's error.
evidence:
  reason: ready.?reason
  message: ready.?message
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
