kind: Detection
name: stuck-terminating
resource: {apiVersion: '*', kind: '*'}
fallback: true
when: object.?metadata.?deletionTimestamp.hasValue() && object.metadata.?finalizers.orValue([]).size() > 0
for: 1h # a cloud database takes its last snapshot first
since: object.metadata.deletionTimestamp.parseTime()
severity: info # a finalizer may be there to guard against the deletion
reason: StuckTerminating
summary: A resource is still there long after it was deleted.
advice: Check that the controllers behind its finalizers are running. Removing a finalizer skips its clean-up.
evidence:
  finalizers: object.metadata.finalizers
