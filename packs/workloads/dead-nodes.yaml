kind: Diagnosis
name: node-down
explains: [not-ready, stuck-creating, init-stuck, stuck-terminating]
when: object.?spec.?nodeName.hasValue()
cause: NodeDown
summary: The Pod's node is not ready.
symptomOf:
  objects: reference('Node', object.spec.nodeName)
  reasons: [NodeNotReady]
