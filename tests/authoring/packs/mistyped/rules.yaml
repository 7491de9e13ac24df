kind: Detection
name: a
resource: {apiVersion: v1, kind: Pod}
when: has(object.statuss)
severity: info
reason: A
summary: A.
