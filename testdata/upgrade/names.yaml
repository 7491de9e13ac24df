# Every pack, rule, setting and action of the first release. A config that names an unknown one does not load.
apiVersion: celpack.dev/v1
kind: Config
packs:
  - builtin: autoscaling
    disable: [pinned-at-max, maximum-too-low, cannot-scale, target-missing, request-missing, metrics-unavailable,
      budget-violated, budget-broken, budget-allows-nothing]
    actions: [set-max-replicas]
  - builtin: cert-manager
    disable: [certificate-not-ready, certificate-expiring, renewal-overdue, issuer-not-found, issuer-is-not-ready,
      request-refused, challenge-unmet, issuer-not-ready]
  - builtin: clickhouse
    disable: [reconcile-aborted, shard-down, keeper-quorum-lost, host-unschedulable, host-crashing,
      replicas-read-only]
  - builtin: cloudnative-pg
    disable: [cluster-down, instances-not-ready, failing-over, instance-unschedulable, volumes-unusable,
      archiving-failing, backup-failed, archive-unreachable, cluster-stuck, disk-full, plugin-unavailable,
      operation-slow, on-hold]
  - builtin: conditions
    disable: [failing, not-ready, failed-state]
  - builtin: configmaps
    disable: [empty, nearly-too-large, unused]
    settings: {largeAt: 943718}
  - builtin: external-secrets
    disable: [secret-not-synced, store-not-found, store-is-not-ready, provider-error, store-not-ready,
      namespaces-failed]
  - builtin: flux
    disable: [source-failing, source-not-found, dependency-not-ready, credentials-refused, build-failed,
      health-check-failed, release-failed, reconciliation-failed, blocked, suspended]
  - builtin: keda
    disable: [pinned-at-max, pods-pending, trigger-failing, idle-consumers, maximum-too-low, not-ready,
      target-not-found]
    actions: [set-max-replicas]
  - builtin: networking
    disable: [gateway-failing, gateway-class-missing, route-rejected, route-backend-missing, route-not-permitted,
      route-fits-no-listener, ingress-backend-missing, service-missing, service-port-missing, ingress-class-missing,
      ingress-without-class, ingress-certificate-missing, no-endpoints, selector-matches-nothing, pods-not-ready,
      target-port-missing, endpoints-not-ready, load-balancer-pending]
  - builtin: nodes
    disable: [not-ready, kubelet-silent, network-plugin-down, runtime-down, pressure, problem, cordoned]
  - builtin: pravega
    disable: [cluster-error, upgrade-failed, rollback-failed, members-not-ready, zookeeper-down]
  - builtin: storage
    disable: [claim-pending, class-missing, no-class, provisioning-fails, claim-lost, resize-failed, volume-failed,
      volume-released, nearly-full, claim-too-small, class-cannot-expand]
    actions: [grow-claim]
    settings: {fullAt: 0.85, growth: 1.5}
  - builtin: webhooks
    disable: [unreachable, bypassed, service-missing, port-missing, no-ready-pod]
  - builtin: workloads
    disable: [crash-loop, cannot-execute, liveness-probe-kills, application-error, image-pull, image-missing,
      registry-refuses, registry-unreachable, config-error, reference-missing, cannot-start, rollout-stalled,
      deployment-unavailable, replica-failure, quota-exceeded, statefulset-degraded, daemonset-degraded, job-failed,
      job-out-of-time, job-suspended, job-retrying, statefulset-service-missing, oom-killed, limit-too-low,
      node-out-of-memory, memory-leak, unschedulable, nodes-full, claim-unbound, no-node-fits, evicted, pod-failed,
      stuck-creating, mount-fails, sandbox-fails, not-ready, readiness-probe-fails, stuck-terminating,
      cronjob-failing, cronjob-cannot-run]
    actions: [set-memory-limit, set-replicas, restart]
    settings: {growth: 1.5}
