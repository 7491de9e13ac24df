kind: Diagnosis
name: autoscaling.pinned-at-max
explains: [autoscaling/pinned-at-max]
when: size([limited, maximum, byKeda]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: autoscaling.cannot-scale
explains: [autoscaling/cannot-scale]
when: size([failures, reason, message]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: autoscaling.budget-violated
explains: [autoscaling/budget-violated]
when: size([healthy, desired]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: autoscaling.budget-broken
explains: [autoscaling/budget-broken]
when: size([allowed]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: autoscaling.budget-allows-nothing
explains: [autoscaling/budget-allows-nothing]
when: size([expected]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cert-manager.certificate-not-ready
explains: [cert-manager/certificate-not-ready]
when: size([ready]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cert-manager.certificate-expiring
explains: [cert-manager/certificate-expiring]
when: size([overdue, failing]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cert-manager.renewal-overdue
explains: [cert-manager/renewal-overdue]
when: size([issuing]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cert-manager.issuer-not-ready
explains: [cert-manager/issuer-not-ready]
when: size([ready]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: clickhouse.shard-down
explains: [clickhouse/shard-down]
when: size([hosts, replicas, serving, lost]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: clickhouse.keeper-quorum-lost
explains: [clickhouse/keeper-quorum-lost]
when: size([hosts, unready]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: clickhouse.replicas-read-only
explains: [clickhouse/replicas-read-only]
when: size([tables, affected]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cloudnative-pg.cluster-down
explains: [cloudnative-pg/cluster-down]
when: size([ready, annotations]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cloudnative-pg.instances-not-ready
explains: [cloudnative-pg/instances-not-ready]
when: size([ready, readyInstances]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cloudnative-pg.archiving-failing
explains: [cloudnative-pg/archiving-failing]
when: size([archiving]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cloudnative-pg.backup-failed
explains: [cloudnative-pg/backup-failed]
when: size([backup]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cloudnative-pg.cluster-stuck
explains: [cloudnative-pg/cluster-stuck]
when: size([phase]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cloudnative-pg.operation-slow
explains: [cloudnative-pg/operation-slow]
when: size([ready]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: cloudnative-pg.on-hold
explains: [cloudnative-pg/on-hold]
when: size([annotations, phase, hold]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: conditions.failing
explains: [conditions/failing]
when: size([status, holders, conditions, ready, negative, blamed, refused, failures]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: conditions.not-ready
explains: [conditions/not-ready]
when: size([anyFalse, unmet, reason, underWay, resting, times]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: conditions.failed-state
explains: [conditions/failed-state]
when: size([status, ready, sections, states, numbered, errors, flags, failures]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: configmaps.nearly-too-large
explains: [configmaps/nearly-too-large]
when: size([used]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: configmaps.unused
explains: [configmaps/unused]
when: size([deployments, statefulSets, daemonSets, cronJobs, readByApi]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: external-secrets.secret-not-synced
explains: [external-secrets/secret-not-synced]
when: size([ready]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: external-secrets.store-not-ready
explains: [external-secrets/store-not-ready]
when: size([ready]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: external-secrets.namespaces-failed
explains: [external-secrets/namespaces-failed]
when: size([failed]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: flux.reconciliation-failed
explains: [flux/reconciliation-failed]
when: size([dated, ready, reason]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: flux.blocked
explains: [flux/blocked]
when: size([dated, ready, reason]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: keda.pinned-at-max
explains: [keda/pinned-at-max]
when: size([hpa, annotations, paused, max, limited]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: keda.not-ready
explains: [keda/not-ready]
when: size([ready, fallback, unready, failure]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: networking.gateway-failing
explains: [networking/gateway-failing]
when: size([failures]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: networking.gateway-class-missing
explains: [networking/gateway-class-missing]
when: size([class]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: networking.route-rejected
explains: [networking/route-rejected]
when: size([failures, reasons]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: networking.ingress-backend-missing
explains: [networking/ingress-backend-missing]
when: size([service, ports, missingPorts]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: networking.ingress-class-missing
explains: [networking/ingress-class-missing]
when: size([class]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: networking.ingress-certificate-missing
explains: [networking/ingress-certificate-missing]
when: size([secret]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: networking.no-endpoints
explains: [networking/no-endpoints]
when: size([slices, selected, idleDeployments, idleStatefulSets, selector, firstLabel, serving, pods, namedPorts, missingPorts, portless, scaledToZero]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: networking.endpoints-not-ready
explains: [networking/endpoints-not-ready]
when: size([slices, unready]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: nodes.not-ready
explains: [nodes/not-ready]
when: size([ready, message]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: pravega.cluster-error
explains: [pravega/cluster-error]
when: size([error]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: pravega.members-not-ready
explains: [pravega/members-not-ready]
when: size([podsReady]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: storage.claim-pending
explains: [storage/claim-pending]
when: size([class, className, awaitsPod]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: storage.resize-failed
explains: [storage/resize-failed]
when: size([state, errors]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: storage.nearly-full
explains: [storage/nearly-full]
when: size([usage, peak, filesystem, capacity, bytes, full, shared]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: webhooks.unreachable
explains: [webhooks/unreachable]
when: size([service, slices, port, hasPort, serving, culprit]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: webhooks.bypassed
explains: [webhooks/bypassed]
when: size([service, slices, port, hasPort, serving, culprit]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.crash-loop
explains: [workloads/crash-loop]
when: size([last]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.image-pull
explains: [workloads/image-pull]
when: size([message]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.config-error
explains: [workloads/config-error]
when: size([message]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.deployment-unavailable
explains: [workloads/deployment-unavailable]
when: size([available]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.replica-failure
explains: [workloads/replica-failure]
when: size([failure]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.statefulset-degraded
explains: [workloads/statefulset-degraded]
when: size([desired, ready, rolling]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.daemonset-degraded
explains: [workloads/daemonset-degraded]
when: size([desired, ready, rolling]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.job-failed
explains: [workloads/job-failed]
when: size([failed]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.statefulset-service-missing
explains: [workloads/statefulset-service-missing]
when: size([service]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.oom-killed
explains: [workloads/oom-killed]
when: size([last, container, limit]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.unschedulable
explains: [workloads/unschedulable]
when: size([scheduled, message]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.not-ready
explains: [workloads/not-ready]
when: size([unready]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.cronjob-failing
explains: [workloads/cronjob-failing]
when: size([scheduled, succeeded]) > 0
cause: Named
summary: The variables exist.
---
kind: Diagnosis
name: workloads.cronjob-cannot-run
explains: [workloads/cronjob-cannot-run]
when: size([parses]) > 0
cause: Named
summary: The variables exist.
