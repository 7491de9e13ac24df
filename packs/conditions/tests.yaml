kind: Test
name: each-convention-is-read
files: [fixtures/failing.yaml]
expect:
  findings:
    - {rule: failing, name: blamed, evidence: {reason: SecretNotFound}}
    - {rule: failing, name: degraded}
    - {rule: failing, name: boolean}
    - {rule: failing, name: unsynced}
    - {rule: failing, name: nested}
    - {rule: failed-state, name: phase, evidence: {message: out of disk}}
    - {rule: failed-state, name: section}
    - {rule: failed-state, name: reporter}
    - {rule: failed-state, name: numbered}
    - {rule: failed-state, name: error}
    - {rule: failed-state, name: flag}
---
kind: Test
name: an-unready-object-is-given-time
files: [fixtures/unready.yaml]
expect:
  findings:
    - {rule: not-ready, name: long-unready}
  pending:
    - {rule: not-ready, name: just-unready}
    - {rule: not-ready, name: timeless}
---
kind: Test
name: healthy-stale-and-odd-objects-are-quiet
files: [fixtures/quiet.yaml]
expect:
  findings: []
  pending: []
