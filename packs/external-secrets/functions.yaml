kind: Function
name: changedAt
params: [condition]
returns: condition.?lastTransitionTime.or(object.?metadata.?creationTimestamp).parseTime()
---
# The store of the whole resource, or else that of its first key to name one.
kind: Function
name: storeReference
returns: >-
  ([?object.?spec.?secretStoreRef] + object.?spec.?secretStoreRefs.orValue([]) +
    (object.?spec.?data.orValue([]) + object.?spec.?dataFrom.orValue([])).map(key, key.?sourceRef.?storeRef).unwrapOpt())
  .filter(ref, ref.?name.orValue('') != '')
  .map(ref, {'kind': ref.?kind.orValue('') == 'ClusterSecretStore' ? ref.kind : 'SecretStore', 'name': ref.name}).first()
---
# The messages of the Events with one of these reasons, newest first.
kind: Function
name: messages
params: [events, reasons]
returns: events.map(e, e.?reason.orValue('') in reasons, e.?message.orValue(''))
