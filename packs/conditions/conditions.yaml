kind: Detection
name: failing
resource: {apiVersion: '*', kind: '*'}
fallback: true
let:
  status: currentStatus()
  # Gateway API reports for each parent, ancestor and listener, and OpenShift for each router.
  holders: >-
    [status, ?status.?parents, ?status.?ancestors, ?status.?listeners, ?status.?ingress, ?status.?conditionedStatus]
      .flatten().filter(h, type(h) == map)
  conditions: holders.map(h, conditionsOf(h)).flatten().filter(c, isWellFormed(c) && !saysAllIsWell(c) && counts(c))
  ready: isUp()
  negative: conditions.filter(c, namesFault(c.type))
  blamed: conditions.filter(c, blames(c) && isUnmet(c, ready))
  refused: conditions.filter(c, isVerdict(c.type) && isFalse(c) && !awaitsVerdict(reasonOf(c)))
  # Strimzi says NotReady while it creates.
  failures: negative.filter(c, isTrue(c) && reasonOf(c) != 'Creating') + blamed + refused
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
kind: Function
name: saysAllIsWell
params: [c]
returns: isTrue(c) && c.type in ['Ready', 'Available', 'Synced', 'Healthy']
---
kind: Function
name: blames
params: [c]
returns: c.?severity.orValue('') == 'Error' || namesFailure(reasonOf(c))
---
kind: Function
name: isUnmet
params: [c, up]
returns: >-
  isFalse(c) && !namesFault(c.type) && (!up || isEssential(c.type)) ||
  c.?status.orValue('') == 'Unknown' && c.type == 'Ready' ||
  isTrue(c) && c.type in ['Complete', 'Completed', 'Finished'] && reasonOf(c).endsWith('Failed')
---
kind: Detection
name: not-ready
resource: {apiVersion: '*', kind: '*'}
fallback: true
let:
  # Spares a healthy object the look-ups below.
  anyFalse: conditionsOf(currentStatus()).exists(c, type(c) == map && isFalse(c))
  unmet: >-
    ['Ready', 'Available', 'Healthy', 'Synced', 'Succeeded', 'Reconciled', 'ReconcileSuccess', 'Programmed', 'Established']
      .map(name, object.condition(name)).unwrapOpt()
      .filter(c, isFalse(c) && counts(c) && (c.type in ['Ready', 'Synced', 'Healthy'] || !holds('Ready')))
  reason: reasonOf(unmet[0])
  underWay: type(reason) == string && excuses(reason)
  resting: object.?metadata.?deletionTimestamp.hasValue() || isStoppedOnPurpose()
  times: >-
    [?unmet[0].?lastTransitionTime, ?object.?metadata.?creationTimestamp]
      .filter(t, type(t) == string && t.matches('^[12]') && t.parseTime().hasValue())
when: anyFalse && unmet.size() > 0 && !underWay && !resting
for: 10m
since: times[?0].parseTime()
severity: warning
reason: NotReady
summary: A resource is not ready, and does not say that it is on its way.
advice: Look at the objects that it owns or refers to, and at its controller's log.
evidence:
  condition: unmet[0].type
  reason: unmet[0].?reason
  message: unmet[0].?message
