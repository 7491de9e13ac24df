kind: Detection
name: written
resource: {apiVersion: v1, kind: ConfigMap}
forEach: 'object.?data.?fault.hasValue() ? [object.data.fault] : []'
key: item
when: 'true'
severity: critical
reason: Written
summary: A fault is written down.
evidence: {count: object.data.?count}
runbook: https://runbooks.example/written
---
kind: Diagnosis
name: on-purpose
explains: [written]
when: 'true'
cause: OnPurpose
summary: The test wants it.
advice: Delete it.
---
kind: Detection
name: labelled
resource: {apiVersion: v1, kind: Namespace}
when: object.metadata.?labels.?fault.hasValue()
severity: info
reason: Labelled
summary: The namespace has a label.
