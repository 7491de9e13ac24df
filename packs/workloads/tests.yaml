kind: Test
name: containers-that-cannot-run
files: [fixtures/containers.yaml]
answers: {previous-log: [cannot reach the database]}
expect:
  diagnoses:
    - {rule: application-error, name: crashes, evidence: {log: [cannot reach the database]}}
    - {rule: cannot-execute, name: no-command}
    - {rule: liveness-probe-kills, name: probed}
    - {rule: image-missing, name: no-image}
    - {rule: registry-refuses, name: no-login}
    - {rule: registry-unreachable, name: no-registry}
    - {rule: reference-missing, name: no-secret, culprit: db}
  findings:
    - {rule: crash-loop, name: crashes}
    - {rule: crash-loop, name: no-command}
    - {rule: crash-loop, name: probed}
    - {rule: image-pull, name: no-image}
    - {rule: image-pull, name: no-login}
    - {rule: image-pull, name: no-registry}
    - {rule: config-error, name: no-secret}
    - {rule: cannot-start, name: bad-mount}
---
kind: Test
name: pods-that-are-stuck
files: [fixtures/pods.yaml]
expect:
  findings:
    - {rule: unschedulable, name: too-big}
    - {rule: unschedulable, name: no-claim}
    - {rule: unschedulable, name: tainted}
    - {rule: evicted, name: evicted}
    - {rule: pod-failed, name: failed}
    - {rule: stuck-creating, name: no-mount}
    - {rule: stuck-creating, name: no-network}
    - {rule: not-ready, name: unready}
    - {rule: stuck-terminating, name: undying}
  pending:
    - {rule: unschedulable, name: just-made}
  diagnoses:
    - {rule: nodes-full, name: too-big}
    - {rule: claim-unbound, name: no-claim}
    - {rule: no-node-fits, name: tainted}
    - {rule: mount-fails, name: no-mount}
    - {rule: sandbox-fails, name: no-network}
    - {rule: readiness-probe-fails, name: unready}
---
kind: Test
name: containers-out-of-memory
files: [fixtures/memory.yaml]
answers:
  memory-growth: [{labels: {namespace: shop, pod: limited, container: app}, value: 100000}]
expect:
  diagnoses:
    - {rule: limit-too-low, name: limited, culprit: web, params: {container: app, limit: 384Mi}}
    - {rule: memory-leak, name: limited}
    - {rule: node-out-of-memory, name: unlimited}
---
kind: Test
name: controllers-that-fail
files: [fixtures/controllers.yaml]
expect:
  findings:
    - {rule: rollout-stalled, name: stalled}
    - {rule: deployment-unavailable, name: down}
    - {rule: replica-failure, name: over-quota}
    - {rule: statefulset-degraded, name: db}
    - {rule: statefulset-service-missing, name: db}
    - {rule: daemonset-degraded, name: agent}
    - {rule: job-failed, name: late}
    - {rule: job-retrying, name: retrying}
    - {rule: job-suspended, name: paused}
    - {rule: cronjob-cannot-run, name: four-fields}
    - {rule: cronjob-failing, name: failing}
  diagnoses:
    - {rule: quota-exceeded, name: over-quota, culprit: compute}
    - {rule: job-out-of-time, name: late}
---
kind: Test
name: healthy-workloads-are-quiet
files: [fixtures/healthy.yaml]
answers: {memory-growth: []}
expect:
  findings: []
  pending: []
