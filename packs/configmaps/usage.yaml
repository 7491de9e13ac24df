# The supervisor reads these through the API. To delete one would release its brakes.
kind: Function
name: isSupervisorState
returns: object.metadata.name.matches('^celpack-(actions|approvals|plans|findings(-[0-9a-f])?)$')
---
kind: Function
name: configMapsOf
params: [workload]
returns: >-
  [?workload.podSpec()].map(pod,
    pod.?volumes.orValue([]).map(v, [?v.?configMap.?name] + v.?projected.?sources.orValue([]).map(s, [?s.?configMap.?name])) +
    (pod.?containers.orValue([]) + pod.?initContainers.orValue([])).map(c,
      c.?envFrom.orValue([]).map(e, [?e.?configMapRef.?name]) +
      c.?env.orValue([]).map(e, [?e.?valueFrom.?configMapKeyRef.?name]))).flatten(3)
---
# Workloads' templates are read, not Pods: a cluster has far fewer, and one at zero replicas still counts.
kind: Query
name: deployments
list:
  apiVersion: apps/v1
  kind: Deployment
  where: object.metadata.name in configMapsOf(candidate)
---
kind: Query
name: statefulsets
list:
  apiVersion: apps/v1
  kind: StatefulSet
  where: object.metadata.name in configMapsOf(candidate)
---
kind: Query
name: daemonsets
list:
  apiVersion: apps/v1
  kind: DaemonSet
  where: object.metadata.name in configMapsOf(candidate)
---
kind: Query
name: cronjobs
list:
  apiVersion: batch/v1
  kind: CronJob
  where: object.metadata.name in configMapsOf(candidate)
---
kind: Detection
name: unused
resource: {apiVersion: v1, kind: ConfigMap}
with: {deployments: deployments, statefulSets: statefulsets, daemonSets: daemonsets, cronJobs: cronjobs}
let:
  # Controllers and sidecars read these through the API.
  readByApi: >-
    object.?metadata.?ownerReferences.hasValue() || object.?metadata.?namespace.orValue('').startsWith('kube-') ||
    object.metadata.name.matches(r'-ca\.crt$|-root-cert$') || isSupervisorState() ||
    object.?metadata.?labels.orValue({}).exists(label, label.matches('^(grafana|prometheus|fluentd)_'))
when: >-
  !readByApi && deployments.size() == 0 && statefulSets.size() == 0 && daemonSets.size() == 0 && cronJobs.size() == 0
severity: info
reason: UnusedConfigMap
summary: No Deployment, StatefulSet, DaemonSet or CronJob refers to a ConfigMap.
advice: Before you delete it, check that no other Pod mounts it and that no program reads it through the API.
