kind: Detection
name: failed-state
resource: {apiVersion: '*', kind: '*'}
fallback: true
let:
  status: "object.fresh() && type(object.?status.orValue(0)) == map ? object.status : {}"
  ready: object.condition('Ready').?status.orValue('') == 'True'
  # The status, its sections, and the report of each controller under `statuses`. History is left out.
  sections: >-
    [status] + (ready ? [] :
      status.transformList(field, value, type(value) == map && !field.matches('^(last|prev)|[Hh]istory'),
        field == 'statuses' ? value.transformList(reporter, report, report) : [value])
      .flatten().filter(section, type(section) == map))
  states: >-
    sections.map(section, section.transformList(field, value,
      type(value) == string && field.matches('([Pp]hase|[Ss]tate|[Ss]tatus|[Hh]ealth|^result|^compliant)$') &&
        !field.matches('^(last|prev|desired|target)') &&
        value.lowerAscii().matches(
          '^(red|warning|health_err|noncompliant|not ?ready|lost|broken|unavailable|aborted)$|^(fail(ed|ure|ing)|err|invalid)|' +
          '(failed|failure|error|errored|degraded|unhealthy|rejected|backoff)$') &&
        !value.lowerAscii().matches('^(no|without)[ _-]?(err|fail)|failed.?over'),
      {'field': field, 'value': value, ?'message': section.?message.or(section.?reason).or(section.?errorMessage)})).flatten()
  # A status made from protobuf numbers its states, and gives a reason only for a bad one.
  numbered: >-
    sections.filter(s, type(s.?state.orValue('')) == int && s.state > 1 && s.?reason.orValue('') != '')
      .map(s, {'field': 'state', 'value': s.state, 'message': s.reason})
  errors: >-
    ready ? [] : ['failureMessage', 'failureReason', 'error', 'errorMessage', 'errors']
      .filter(field, type(status[?field].orValue(0)) in [string, list, map] && size(status[field]) > 0)
      .map(field, {'field': field, 'message': status[field]})
  flags: "status.?healthy.orValue(true) == false ? [{'field': 'healthy', 'value': false}] : []"
  failures: states + numbered + errors + flags
when: failures.size() > 0
severity: warning
reason: FailedState
summary: A resource's phase, state or health says that it has failed.
advice: Its controller's log, and its Events in `kubectl describe`, say why.
evidence:
  field: failures[0].field
  value: failures[0].?value
  message: failures[0].?message
