kind: Function
name: changedAt
params: [condition]
returns: condition.?lastTransitionTime.parseTime()
---
# The conditions that keep an autoscaler from working out a count. While there are any, `ScalingLimited` is left as it was.
kind: Function
name: impediments
returns: >-
  [?object.condition('AbleToScale'), ?object.condition('ScalingActive')]
    .filter(c, c.?status.orValue('') == 'False' && !c.?reason.orValue('').startsWith('Backoff'))
---
# Some operators, such as Strimzi's, do not mark themselves as the controller.
kind: Function
name: owners
returns: object.?metadata.?ownerReferences.orValue([])
---
kind: Function
name: isReady
params: [pod]
returns: pod.condition('Ready').?status.orValue('') == 'True'
---
kind: Function
name: unreadyAmong
params: [pods]
returns: pods.filter(p, !isReady(p) && !(p.?status.?phase.orValue('') in ['Succeeded', 'Failed']))
---
kind: Function
name: unreadySince
params: [pod]
returns: changedAt(pod.condition('Ready')).or(pod.metadata.?creationTimestamp.parseTime())
