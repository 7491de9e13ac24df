kind: Detection
name: failed-state
resource: {apiVersion: '*', kind: '*'}
fallback: true
let:
  status: currentStatus()
  ready: holds('Ready')
  sections: "[status] + (ready ? [] : sectionsOf(status))"
  states: sections.map(section, failedStatesIn(section)).flatten()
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
---
# The maps within a status, and the report of each controller under `statuses`. History is left out.
kind: Function
name: sectionsOf
params: [status]
returns: >-
  status.transformList(field, value, type(value) == map && !field.matches('^(last|prev)|[Hh]istory'),
    field == 'statuses' ? value.transformList(reporter, report, report) : [value])
  .flatten().filter(section, type(section) == map)
---
kind: Function
name: failedStatesIn
params: [section]
returns: >-
  section.transformList(field, value, type(value) == string && isStateField(field) && isFailedState(value),
    {'field': field, 'value': value, ?'message': section.?message.or(section.?reason).or(section.?errorMessage)})
