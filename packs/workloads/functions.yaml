kind: Function
name: statuses
params: [pod]
returns: pod.?status.?initContainerStatuses.orValue([]) + pod.?status.?containerStatuses.orValue([])
---
kind: Function
name: containers
params: [pod]
returns: pod.?spec.?initContainers.orValue([]) + pod.?spec.?containers.orValue([])
---
kind: Function
name: containerOf
params: [status]
returns: containers(object).filter(c, c.name == status.?name.orValue(''))[?0]
---
kind: Function
name: waitingReason
params: [status]
returns: status.?state.?waiting.?reason.orValue('')
---
kind: Function
name: lastRun
params: [status]
returns: status.?state.?terminated.or(status.?lastState.?terminated)
---
kind: Function
name: phase
params: [pod]
returns: pod.?status.?phase.orValue('')
---
kind: Function
name: hasEnded
params: [pod]
returns: phase(pod) in ['Succeeded', 'Failed']
---
kind: Function
name: isDeleted
params: [o]
returns: o.?metadata.?deletionTimestamp.hasValue()
---
kind: Function
name: holds
params: [o, condition]
returns: o.condition(condition).?status.orValue('') == 'True'
---
kind: Function
name: controller
params: [o]
returns: o.?metadata.?ownerReferences.orValue([]).filter(r, r.?controller.orValue(false))[?0]
---
# When a condition last changed, or else when the object was made.
kind: Function
name: changedAt
params: [o, condition]
returns: o.condition(condition).?lastTransitionTime.or(o.?metadata.?creationTimestamp).optMap(t, timestamp(t))
---
kind: Function
name: createdAt
params: [o]
returns: o.?metadata.?creationTimestamp.optMap(t, timestamp(t))
---
# The messages of the Events with one of these reasons, newest first.
kind: Function
name: messages
params: [events, reasons]
returns: events.map(e, e.?reason.orValue('') in reasons, e.?message.orValue(''))
---
kind: Function
name: about
params: [events, status]
returns: >-
  events.filter(e, e.?involvedObject.?fieldPath.optMap(path, path.contains('{' + status.?name.orValue('') + '}')).orValue(true))
---
kind: Function
name: reference
params: [kind, name]
returns: "{'apiVersion': 'v1', 'kind': kind, 'name': name}"
---
kind: Function
name: unreadyAmong
params: [pods]
returns: pods.filter(p, !hasEnded(p) && !holds(p, 'Ready'))
