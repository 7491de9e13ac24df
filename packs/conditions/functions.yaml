# No schema is known here, so nothing about a status's shape is taken on trust.
kind: Function
name: currentStatus
returns: "object.fresh() && type(object.?status.orValue(0)) == map ? object.status : {}"
---
kind: Function
name: conditionsOf
params: [holder]
returns: "type(holder.?conditions.orValue(0)) == list ? holder.conditions : []"
---
kind: Function
name: isWellFormed
params: [c]
returns: type(c) == map && type(c.?type.orValue(0)) == string && type(reasonOf(c)) == string
---
kind: Function
name: reasonOf
params: [c]
returns: c.?reason.orValue('')
---
kind: Function
name: isTrue
params: [c]
returns: c.?status.orValue('') in ['True', true]
---
kind: Function
name: isFalse
params: [c]
returns: c.?status.orValue('') in ['False', false]
---
# An operator that embeds celpack writes conditions from its findings. To read those would keep a finding open for ever.
kind: Function
name: isEcho
params: [c]
returns: >-
  reasonOf(c) in ['ConditionFailing', 'NotReady', 'FailedState'] ||
  type(c.?message.orValue(0)) == string && c.message.startsWith('celpack: ')
---
# Whether a condition is the controller's own word on the present spec, and more than a remark.
kind: Function
name: counts
params: [c]
returns: >-
  !isEcho(c) && c.?severity.orValue('') != 'Info' &&
  {'metadata': {?'generation': object.?metadata.?generation}, 'status': c}.fresh()
---
kind: Function
name: stated
params: [name]
returns: "object.condition(name).optFlatMap(c, isEcho(c) ? optional.none() : optional.of(c))"
---
kind: Function
name: holds
params: [name]
returns: stated(name).?status.orValue('') == 'True'
---
# `Available` sums up a resource that has no `Ready`.
kind: Function
name: isUp
returns: stated('Ready').or(stated('Available')).?status.orValue('') == 'True'
---
kind: Function
name: isStoppedOnPurpose
returns: >-
  ['Paused', 'Suspended', 'Stopped', 'Hibernated'].exists(name, holds(name)) ||
  type(object.?spec.orValue(0)) == map && (
    object.spec.?suspend.orValue(false) == true || object.spec.?paused.orValue(false) == true ||
    object.spec.?replicas.orValue(1) == 0)
