kind: Function
name: clusterPhase
returns: object.?status.?phase.orValue('')
---
kind: Function
name: hasHadPrimary
returns: object.?status.?currentPrimary.orValue('') != ''
---
kind: Function
name: isHibernated
returns: object.?metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on'
---
kind: Function
name: isFenced
returns: object.?metadata.?annotations[?'cnpg.io/fencedInstances'].parseJSON().orValue([]) != []
---
kind: Function
name: isStoppedOnPurpose
returns: isHibernated() || isFenced() || object.?metadata.?deletionTimestamp.hasValue()
---
kind: Function
name: isFalse
params: [condition]
returns: condition.?status.orValue('') == 'False'
---
kind: Function
name: falseSince
params: [condition]
returns: 'isFalse(condition) ? condition.?lastTransitionTime.parseTime() : optional.none()'
---
kind: Function
name: unreadyAmong
params: [pods]
returns: pods.filter(p, p.condition('Ready').?status.orValue('') != 'True')
---
# When each of the unready pods became so, oldest first.
kind: Function
name: lossesAmong
params: [pods]
returns: >-
  unreadyAmong(pods).map(p, p.condition('Ready').?lastTransitionTime.or(p.metadata.?creationTimestamp).parseTime())
    .unwrapOpt().sort()
