# Every word that the rules go by. A word that only looks bad, as in `NoErrors` or `Failover`, is ruled out first.

# Condition types for which True is bad.
kind: Function
name: namesFault
params: [conditionType]
returns: >-
  !conditionType.matches('^(No|On|Last)[A-Z]|Not(Degraded|Failed)|Fail(ed)?[Oo]ver') &&
  conditionType.matches(
    '^(Failed|Error|Invalid|Degraded|NonStructural)|' +
    '(Fail(ed|ure|ures|ing)|Error(s|ed)?|Degraded|Stalled|Invalid|Unhealthy|NotReady|Unavailable|Unreachable|' +
    'Denied|Rejected|Aborted|Conflicted|Missing|Terminal|[Vv]iolation)$')
---
# Condition types that judge the spec, which no amount of waiting changes.
kind: Function
name: isVerdict
params: [conditionType]
returns: conditionType in ['Accepted', 'Admitted', 'ResolvedRefs', 'Valid', 'Compliant']
---
# Condition types that matter even while a resource is up. Others, such as `Upgradeable`, are then optional.
kind: Function
name: isEssential
params: [conditionType]
returns: conditionType.matches('Synced$|^(Healthy|Progressing|Reconciled|ReconcileSuccess)$')
---
kind: Function
name: namesFailure
params: [reason]
returns: >-
  !reason.matches('^(No|Without)[A-Z]|^Not(Degraded|Failed)|Fail[Oo]ver') &&
  reason.matches(
    '[Ff]ail|[Ee]rror|^Err[A-Z]|[Ii]nvalid|NotFound|Missing|Denied|Forbidden|Unauthori|Time[dO]?[Oo]ut|Exceeded|' +
    'Abort|Reject|Refused|Unreachable|Conflict|Unhealthy|Degraded|BackOff|Unsupported|Expired|Cannot|Unable')
---
kind: Function
name: awaitsVerdict
params: [reason]
returns: reason.matches('Pending|Waiting|Progress|Reconciling')
---
# Reasons for being unready that call for nobody: the resource is on its way, at rest or done.
kind: Function
name: excuses
params: [reason]
returns: >-
  reason.lowerAscii().matches(
    'progress|pending|wait|creating|being created|updating|upgrading|deleting|reconciling|provisioning|initializing|' +
    'starting|installing|deploying|scaling|issuing|running|dependenc|paused|suspend|stopped|hibernat|disabled|completed')
---
kind: Function
name: isStateField
params: [field]
returns: >-
  field.matches('([Pp]hase|[Ss]tate|[Ss]tatus|[Hh]ealth|^result|^compliant)$') &&
  !field.matches('^(last|prev|desired|target)')
---
kind: Function
name: isFailedState
params: [state]
returns: >-
  !state.lowerAscii().matches('^(no|without)[ _-]?(err|fail)|failed.?over') &&
  state.lowerAscii().matches(
    '^(red|warning|health_err|noncompliant|not ?ready|lost|broken|unavailable|aborted)$|^(fail(ed|ure|ing)|err|invalid)|' +
    '(failed|failure|error|errored|degraded|unhealthy|rejected|backoff)$')
