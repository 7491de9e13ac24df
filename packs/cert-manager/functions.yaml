kind: Function
name: statusOf
params: [o, conditionType]
returns: o.condition(conditionType).?status.orValue('')
---
kind: Function
name: changedAt
params: [condition]
returns: condition.?lastTransitionTime.or(object.?metadata.?creationTimestamp).parseTime()
---
# Empty for a Certificate with no time of renewal.
kind: Function
name: renewalIsOverdue
returns: object.?status.?renewalTime.parseTime().optMap(t, now - t > duration('1h'))
---
kind: Function
name: isInLastWeek
returns: object.?status.?notAfter.parseTime().optMap(t, t - now < duration('168h')).orValue(false)
---
# Empty for an external issuer, which is of a kind that this pack cannot read.
kind: Function
name: issuerReference
returns: >-
  [?object.?spec.?issuerRef].filter(ref, ref.?group.orValue('') in ['', 'cert-manager.io']).map(ref, {
    'apiVersion': 'cert-manager.io/v1',
    'kind': ref.?kind.orValue('') == 'ClusterIssuer' ? 'ClusterIssuer' : 'Issuer',
    'name': ref.name}).first()
