kind: Query
name: deployment
owner: {apiVersion: apps/v1, kind: Deployment}
---
kind: Detection
name: owner-paused
resource: {apiVersion: v1, kind: Pod}
with: {deployment: deployment}
when: deployment.?spec.?paused.orValue(false)
severity: info
reason: OwnerPaused
summary: The Pod's Deployment is paused.
