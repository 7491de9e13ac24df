kind: Query
name: pods
list:
  apiVersion: v1
  kind: Pod
  where: candidate.spec.nodeName == object.metadata.name
---
kind: Detection
name: pods-stuck
resource: {apiVersion: v1, kind: Node}
with: {pods: pods}
when: pods.exists(p, p.status.phase == 'Pending')
severity: warning
reason: PodsStuck
summary: A Pod on this Node has not started.
