kind: Detection
name: failing
resource: {apiVersion: '*', kind: '*'}
fallback: true
let:
  status: "object.fresh() && type(object.?status.orValue(0)) == map ? object.status : {}"
  # Gateway API reports for each parent, ancestor and listener, and OpenShift for each router.
  holders: >-
    [status, ?status.?parents, ?status.?ancestors, ?status.?listeners, ?status.?ingress, ?status.?conditionedStatus]
      .flatten().filter(h, type(h) == map)
  # No schema is known here, so nothing about a condition's shape is taken on trust.
  conditions: >-
    holders.map(h, type(h.?conditions.orValue(0)) == list, h.conditions).flatten().filter(c,
      type(c) == map && type(c.?type.orValue(0)) == string && type(c.?reason.orValue('')) == string &&
      !(c.?status.orValue('') == 'True' && c.type in ['Ready', 'Available', 'Synced', 'Healthy']) &&
      c.?severity.orValue('') != 'Info' &&
      {'metadata': {?'generation': object.?metadata.?generation}, 'status': c}.fresh())
  ready: object.condition('Ready').?status.orValue('') == 'True'
  # Types for which True is bad. `NoErrors` and `Failover` are not among them.
  negative: >-
    conditions.filter(c, !c.type.matches('^(No|On|Last)[A-Z]|Not(Degraded|Failed)|Fail(ed)?[Oo]ver') && c.type.matches(
      '^(Failed|Error|Invalid|Degraded|NonStructural)|(Fail(ed|ure|ures|ing)|Error(s|ed)?|Degraded|Stalled|Invalid|' +
      'Unhealthy|NotReady|Unavailable|Unreachable|Denied|Rejected|Aborted|Conflicted|Missing|Terminal|[Vv]iolation)$'))
  # Conditions whose reason names a failure. Once an object is Ready, its lesser conditions do not count.
  blamed: >-
    conditions.filter(c,
      (c.?severity.orValue('') == 'Error' ||
        !c.?reason.orValue('').matches('^(No|Without)[A-Z]|^Not(Degraded|Failed)|Fail[Oo]ver') &&
        c.?reason.orValue('').matches(
          '[Ff]ail|[Ee]rror|^Err[A-Z]|[Ii]nvalid|NotFound|Missing|Denied|Forbidden|Unauthori|Time[dO]?[Oo]ut|Exceeded|' +
          'Abort|Reject|Refused|Unreachable|Conflict|Unhealthy|Degraded|BackOff|Unsupported|Expired|Cannot|Unable')) &&
      (c.?status.orValue('') in ['False', false] ? !(c in negative) && (!ready || c.type.endsWith('Synced')) :
        c.?status.orValue('') == 'Unknown' ? c.type == 'Ready' :
        c.type in ['Complete', 'Completed', 'Finished'] && c.?reason.orValue('').endsWith('Failed')))
  # Verdicts on the spec, which no amount of waiting changes.
  refused: >-
    conditions.filter(c, c.?status.orValue('') in ['False', false] &&
      c.type in ['Accepted', 'Admitted', 'ResolvedRefs', 'Valid', 'Compliant'] &&
      !c.?reason.orValue('').matches('Pending|Waiting|Progress|Reconciling'))
  # Strimzi says NotReady while it creates.
  failures: >-
    negative.filter(c, c.?status.orValue('') in ['True', true] && c.?reason.orValue('') != 'Creating') + blamed + refused
when: conditions.size() > 0 && failures.size() > 0
severity: warning
reason: ConditionFailing
summary: A resource's own conditions say that it is failing.
advice: The message is its controller's. That controller's log, and the resource's Events, say more.
evidence:
  condition: failures[0].type
  status: failures[0].?status
  reason: failures[0].?reason
  message: failures[0].?message
---
kind: Detection
name: not-ready
resource: {apiVersion: '*', kind: '*'}
fallback: true
let:
  # Spares a healthy object the look-ups below.
  anyFalse: >-
    type(object.?status.?conditions.orValue(0)) == list &&
    object.status.conditions.exists(c, type(c) == map && c.?status.orValue('') in ['False', false])
  unmet: >-
    ['Ready', 'Available', 'Healthy', 'Synced', 'Succeeded', 'Reconciled', 'ReconcileSuccess', 'Programmed', 'Established']
      .map(name, object.condition(name)).unwrapOpt()
      .filter(c, c.?status.orValue('') == 'False' && c.?severity.orValue('') != 'Info' &&
        (c.type in ['Ready', 'Synced', 'Healthy'] || object.condition('Ready').?status.orValue('') != 'True'))
  reason: unmet[0].?reason.orValue('')
  underWay: >-
    type(reason) == string && reason.lowerAscii().matches(
      'progress|pending|wait|creating|being created|updating|upgrading|deleting|reconciling|provisioning|initializing|' +
      'starting|installing|deploying|scaling|issuing|running|dependenc|paused|suspend|stopped|hibernat|disabled|completed')
  resting: >-
    object.?metadata.?deletionTimestamp.hasValue() ||
    ['Paused', 'Suspended', 'Stopped', 'Hibernated'].exists(name, object.condition(name).?status.orValue('') == 'True') ||
    type(object.?spec.orValue(0)) == map && (object.spec.?suspend.orValue(false) == true ||
      object.spec.?paused.orValue(false) == true || object.spec.?replicas.orValue(1) == 0)
  times: >-
    [?unmet[0].?lastTransitionTime, ?object.?metadata.?creationTimestamp].filter(t,
      type(t) == string && !format.datetime().validate(t).hasValue() && t.matches('^[12].{9}T.*(Z|[+-]..:..)$'))
when: anyFalse && unmet.size() > 0 && !underWay && !resting
for: 10m
since: times[?0].optMap(t, timestamp(t))
severity: warning
reason: NotReady
summary: A resource is not ready, and does not say that it is on its way.
advice: Look at the objects that it owns or refers to, and at its controller's log.
evidence:
  condition: unmet[0].type
  reason: unmet[0].?reason
  message: unmet[0].?message
