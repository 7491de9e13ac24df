# These add detail to a finding, so a rule goes on without them where there is no such source.
kind: Query
name: events
events: {}
optional: true
---
kind: Query
name: previous-log
logs: {container: containerStatus.?name, previous: true}
optional: true
---
kind: Query
name: current-log
logs: {container: containerStatus.?name}
optional: true
---
kind: Query
name: own-pods
list: {apiVersion: v1, kind: Pod, ownedBy: object}
optional: true
---
kind: Query
name: selected-pods
list: {apiVersion: v1, kind: Pod, selector: object.?spec.?selector}
optional: true
---
kind: Query
name: failing-replica-sets
list:
  apiVersion: apps/v1
  kind: ReplicaSet
  ownedBy: object
  where: holds(candidate, 'ReplicaFailure')
optional: true
