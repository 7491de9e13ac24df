kind: Detection
name: failed
resource: {apiVersion: v1, kind: Pod}
when: object.?status.?phase.orValue('') == 'Failed'
severity: warning
reason: Failed
summary: The pod has failed.
