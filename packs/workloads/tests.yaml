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
---
kind: Test
name: words-that-only-sound-like-a-cause
files: [fixtures/like-words.yaml]
expect:
  diagnoses:
    - {rule: application-error, name: table}
    - {rule: application-error, name: ssh}
    - {rule: application-error, name: api}
    - {rule: application-error, name: waited}
    - {rule: log-names-cause, name: lost, cause: DependencyUnreachable}
    - {rule: application-error, name: lost}
    - {rule: log-names-cause, name: musl, cause: HostNotFound}
    - {rule: application-error, name: musl}
    - {rule: log-names-cause, name: full, cause: NoSpaceLeft}
    - {rule: application-error, name: full}
---
kind: Test
name: what-a-container-says
files: [fixtures/last-words.yaml]
expect:
  diagnoses:
    - {rule: log-names-cause, name: busy, cause: TooManyConnections}
    - {rule: application-error, name: busy}
    - {rule: log-names-cause, name: login, cause: DatabaseLoginRefused}
    - {rule: application-error, name: login}
    - {rule: log-names-cause, name: replica, cause: DatabaseReadOnly}
    - {rule: application-error, name: replica}
    - {rule: log-names-cause, name: port, cause: PortConflict}
    - {rule: application-error, name: port}
    - {rule: log-names-cause, name: volume, cause: VolumePermissionDenied}
    - {rule: application-error, name: volume}
    - {rule: log-names-cause, name: relative, cause: VolumePermissionDenied}
    - {rule: application-error, name: relative}
    - {rule: log-names-cause, name: image-file, cause: PermissionDenied}
    - {rule: application-error, name: image-file}
    - {rule: log-names-cause, name: heap, cause: HeapExhausted}
    - {rule: application-error, name: heap}
    - {rule: log-names-cause, name: resolver, cause: PodDNSMisconfigured}
    - {rule: application-error, name: resolver}
    - {rule: log-names-cause, name: typo, cause: HostNotFound}
    - {rule: application-error, name: typo}
    - {rule: log-names-cause, name: refused, cause: DependencyUnreachable}
    - {rule: application-error, name: refused}
    - {rule: log-names-cause, name: same-port, cause: PortConflict}
    - {rule: application-error, name: same-port}
    - {rule: log-names-cause, name: between-crashes, cause: PortConflict}
    - {rule: program-finishes, name: finishes}
    - {rule: cannot-execute, name: tiny, cause: MemoryLimitTooLow}
    - {rule: cannot-execute, name: sub-path, cause: MountFailing}
    - {rule: cannot-execute, name: arm, cause: CommandCannotRun}
    - {rule: runs-as-root, name: root}
    - {rule: reference-missing, name: no-key, cause: ReferenceNotFound}
---
kind: Test
name: which-probe-is-wrong
files: [fixtures/probes.yaml]
expect:
  findings:
    - {rule: crash-loop, name: wrong-port}
    - {rule: crash-loop, name: wrong-protocol}
    - {rule: crash-loop, name: too-early}
    - {rule: crash-loop, name: startup}
    - {rule: crash-loop, name: dies-first}
    - {rule: killed-by-probe, name: second-kill}
    - {rule: crash-loop, name: up-again}
    - {rule: not-ready, name: unready-port}
    - {rule: not-ready, name: unready-protocol}
    - {rule: not-ready, name: undeclared-but-answers}
    - {rule: not-ready, name: gated}
    - {rule: not-ready, name: stale}
  diagnoses:
    - {rule: liveness-probe-misaimed, name: wrong-port, cause: LivenessProbeWrongPort}
    - {rule: liveness-probe-misaimed, name: wrong-protocol, cause: LivenessProbeWrongProtocol}
    - {rule: liveness-probe-misaimed, name: too-early, cause: LivenessProbeTooEarly}
    - {rule: liveness-probe-misaimed, name: startup, cause: StartupProbeMisaimed}
    - {rule: application-error, name: dies-first}
    - {rule: liveness-probe-kills, name: second-kill}
    - {rule: application-error, name: up-again}
    - {rule: readiness-probe-misaimed, name: unready-port, cause: ReadinessProbeWrongPort}
    - {rule: readiness-probe-misaimed, name: unready-protocol, cause: ReadinessProbeWrongProtocol}
    - {rule: readiness-probe-fails, name: undeclared-but-answers}
    - {rule: held-back, name: gated, cause: ReadinessGateClosed}
    - {rule: held-back, name: stale, cause: ReadinessStale}
---
kind: Test
name: why-a-pull-fails
files: [fixtures/pulls.yaml]
expect:
  diagnoses:
    - {rule: image-missing, name: in-event}
    - {rule: image-missing, name: malformed}
    - {rule: registry-refuses, name: expired, cause: RegistryLoginRefused}
    - {rule: registry-refuses, name: secret-gone, cause: PullSecretMissing}
    - {rule: registry-unreachable, name: no-host, cause: RegistryHostNotFound}
    - {rule: image-missing, name: image-volume}
  findings:
    - {rule: image-pull, name: in-event}
    - {rule: image-pull, name: malformed}
    - {rule: image-pull, name: expired}
    - {rule: image-pull, name: secret-gone}
    - {rule: image-pull, name: no-host}
    - {rule: image-pull, name: image-volume, evidence: {image: 'packs:1'}}
---
kind: Test
name: which-constraint-keeps-a-pod-off
packs: [nodes]
files: [fixtures/placement.yaml]
expect:
  diagnoses:
    - {rule: no-node-fits, name: selector, cause: NodeSelectorUnmatched}
    - {rule: no-node-fits, name: affinity, cause: NodeAffinityUnmatched}
    - {rule: no-node-fits, name: cordon, cause: NodesCordoned}
    - {rule: no-node-fits, name: taint, cause: TaintNotTolerated}
    - {rule: wanted-nodes-down, name: edge, symptomOf: [Node/lost]}
    - {rule: nodes-full, name: memory, cause: InsufficientMemory}
    - {rule: nodes-full, name: both, cause: InsufficientResources}
    - {rule: neighbours-conflict, name: apart, cause: PodAntiAffinityConflict}
    - {rule: neighbours-conflict, name: together, cause: PodAffinityUnmatched}
    - {rule: neighbours-conflict, name: spread, cause: TopologySpreadUnsatisfiable}
    - {rule: claim-unbound, name: zone, cause: VolumeInOtherZone}
    - {rule: claim-over-quota, name: over-quota, cause: StorageQuotaExhausted}
    - {rule: scheduler-absent, name: ignored, culprit: control}
---
kind: Test
name: why-pods-are-refused
packs: [webhooks]
files: [fixtures/refusals.yaml]
expect:
  diagnoses:
    - {rule: quota-exceeded, name: memory, cause: MemoryQuotaExceeded}
    - {rule: quota-exceeded, name: pods, cause: PodQuotaExceeded}
    - {rule: quota-exceeded, name: several, cause: QuotaExceeded}
    - {rule: quota-exceeded, name: no-limits, cause: QuotaExceeded}
    - {rule: service-account-missing, name: no-account}
    - {rule: admission-refuses, name: privileged, cause: PodSecurityViolated}
    - {rule: admission-refuses, name: denied, cause: PolicyDenied}
    - {rule: admission-refuses, name: bad-certificate, cause: WebhookUnreachable}
    - {rule: webhook-down, name: hook-down}
    - {rule: quota-exceeded, name: later, cause: CPUQuotaExceeded, culprit: compute}
    - {rule: quota-exceeded, name: later-1, cause: CPUQuotaExceeded, culprit: compute}
    - {rule: quota-exceeded, name: ledger, cause: StorageQuotaExhausted}
---
kind: Test
name: symptoms-lead-to-their-roots
packs: [cluster, networking, nodes]
files: [fixtures/chains.yaml]
expect:
  findings:
    - {rule: not-ready, name: cart-1, symptomOf: [Node/dead]}
    - {rule: deployment-unavailable, name: cart, symptomOf: [Pod/cart-1]}
    - {rule: crash-loop, name: by-name, symptomOf: [Service/cart]}
    - {rule: crash-loop, name: by-address, symptomOf: [Service/cart]}
    - {rule: crash-loop, name: from-afar, symptomOf: [Service/cart]}
    - {rule: crash-loop, name: no-dns, symptomOf: [Service/kube-dns]}
    - {rule: image-pull, name: bad-tag, symptomOf: []}
    - {rule: stuck-creating, name: no-disk, symptomOf: [VolumeAttachment/csi-1]}
    - {rule: never-scheduled, name: unseen, symptomOf: [Pod/scheduler]}
    - {rule: crash-loop, name: scheduler}
  diagnoses:
    - {rule: node-down, name: cart-1}
    - {rule: dependency-down, name: by-name}
    - {rule: application-error, name: by-name}
    - {rule: dependency-down, name: by-address}
    - {rule: application-error, name: by-address}
    - {rule: dependency-down, name: from-afar}
    - {rule: application-error, name: from-afar}
    - {rule: dns-down, name: no-dns}
    - {rule: application-error, name: no-dns}
    - {rule: image-missing, name: bad-tag}
    - {rule: attachment-fails, name: no-disk}
    - {rule: scheduler-failing, name: unseen}
---
kind: Test
name: what-has-ended-or-never-will
files: [fixtures/endings.yaml]
expect:
  findings:
    - {rule: evicted, name: empty-dir}
    - {rule: evicted, name: node-low}
    - {rule: pod-failed, name: init-failed, evidence: {container: migrate, exitCode: 3}}
    - {rule: init-stuck, name: init-waits}
    - {rule: stuck-creating, name: no-certificate}
    - {rule: stuck-creating, name: held-disk}
    - {rule: stuck-creating, name: tiny-sandbox}
    - {rule: cronjob-overdue, name: hung}
    - {rule: pods-refused, name: refused}
  diagnoses:
    - {rule: eviction-cause, name: empty-dir, cause: EmptyDirLimitExceeded}
    - {rule: eviction-cause, name: node-low, cause: NodeShortOfResources}
    - {rule: mount-fails, name: no-certificate, cause: SecretNotFound}
    - {rule: mount-fails, name: held-disk, cause: VolumeInUse}
    - {rule: sandbox-fails, name: tiny-sandbox, cause: MemoryLimitTooLow}
    - {rule: runs-skipped, name: hung, cause: PreviousRunActive}
  pending:
    - {rule: statefulset-degraded, name: blip}
    - {rule: not-ready, name: blip-0}
---
kind: Test
name: the-log-is-that-of-the-run-that-ended
answers:
  previous-log: ['unable to retrieve container logs for containerd://4f2a']
  current-log: [no such table]
objects:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    status:
      containerStatuses:
        - {name: app, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: Error, exitCode: 1}}}
expect:
  diagnoses: [{rule: application-error, evidence: {log: [no such table]}}]
steps:
  - answers: {previous-log: [the run before]}
    merge:
      - kind: Pod
        metadata: {name: web}
        status: {containerStatuses: [{name: app, restartCount: 4, state: {terminated: {reason: Error, exitCode: 1}}}]}
    expect:
      diagnoses: [{rule: application-error, evidence: {log: [no such table]}}]
  # Between two crashes the finding stays open.
  - after: 5m
    merge: [{kind: Pod, metadata: {name: web}, status: {containerStatuses: [{name: app, ready: true, state: {running: {}}}]}}]
    expect: {findings: [{rule: crash-loop}]}
  - after: 11m
    expect: {findings: []}
---
kind: Test
name: sets-have-actions-of-their-own
files: [fixtures/sets.yaml]
expect:
  diagnoses:
    - {rule: statefulset-limit-too-low, culprit: cache, params: {limit: 1536Mi, request: 1536Mi}}
    - {rule: daemonset-limit-too-low, culprit: shipper, params: {limit: 96Mi, request: null}}
---
kind: Test
name: a-full-database-leads-its-clients
files: [fixtures/database.yaml]
answers: {previous-log: ['ERROR 1040 (HY000): Too many connections'], current-log: []}
expect:
  problems:
    - {rule: not-ready, name: mysql-0, cause: TooManyConnections}
    - {rule: oom-killed, name: greedy, cause: MemoryLimitTooLow}
  diagnoses:
    - {rule: log-names-cause, name: mysql-0}
    - {rule: readiness-probe-fails, name: mysql-0}
    - {rule: database-full, name: client}
    - {rule: application-error, name: client}
    - {rule: limit-too-low, name: greedy}
---
kind: Test
name: a-crash-loop-shows-in-each-of-its-phases
files: [fixtures/phases.yaml]
expect:
  findings:
    - {rule: crash-loop, name: just-finished}
    - {rule: crash-loop, name: last-run-lost}
    - {rule: crash-loop, name: hook}
    - {rule: cannot-start, name: dies-before-hook}
  diagnoses:
    - {rule: program-finishes, name: just-finished}
    - {rule: liveness-probe-misaimed, name: last-run-lost, cause: LivenessProbeWrongPort}
    - {rule: hook-fails, name: hook}
---
kind: Test
name: a-start-error-stays-open-through-the-back-off
objects:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    status: {containerStatuses: [{name: app, state: {waiting: {reason: RunContainerError}}}]}
expect: {findings: [{rule: cannot-start}]}
steps:
  - merge: [{kind: Pod, metadata: {name: web}, status: {containerStatuses: [{name: app, state: {waiting: {reason: CrashLoopBackOff}}}]}}]
  - after: 5m
    expect: {findings: [{rule: cannot-start}, {rule: crash-loop}]}
---
kind: Test
name: a-kill-stays-open-when-the-kubelet-loses-its-record
files: [fixtures/memory.yaml]
steps:
  - merge: [{kind: Pod, metadata: {name: limited}, status: {containerStatuses: [{name: app, state: {running: {}}}]}}]
    expect: {findings: [{rule: oom-killed, name: limited}, {rule: oom-killed, name: unlimited}]}
  - after: 7m
    expect: {findings: [{rule: oom-killed, name: unlimited}]}
---
kind: Test
name: a-raise-that-was-reverted-is-not-proposed-again
files: [fixtures/memory.yaml]
objects:
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web-2, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: web, controller: true}]}
    spec: {template: {spec: {containers: [{name: app, resources: {limits: {memory: 384Mi}}}]}}}
expect:
  diagnoses: [{rule: limit-too-low, params: {limit: 512Mi}}, {rule: node-out-of-memory}]
---
kind: Test
name: a-raise-is-never-rounded-past-double
settings: {growth: 2}
files: [fixtures/memory.yaml]
steps:
  - merge:
      - {kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: app, resources: {limits: {memory: 100M}}}]}}}}
      - {kind: Pod, metadata: {name: limited}, spec: {containers: [{name: app, resources: {limits: {memory: 100M}}}]}}
    expect:
      diagnoses: [{rule: limit-too-low, params: {limit: 190Mi}}, {rule: node-out-of-memory}]
      refused: []
