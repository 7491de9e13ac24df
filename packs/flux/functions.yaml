# Flux holds status.observedGeneration back while it retries, so a condition's own generation decides.
kind: Function
name: datedReady
params: [o]
returns: >-
  {'metadata': {?'generation': o.?metadata.?generation}, 'status': {?'conditions': o.?status.?conditions}}.condition('Ready')
---
kind: Function
name: isSuspended
returns: object.?spec.?suspend.orValue(false)
---
kind: Function
name: messageOf
params: [condition]
returns: condition.?message.orValue('')
---
# Whether Ready is False only because something else comes first: a dependency, an artifact or a newer revision.
kind: Function
name: isWaiting
params: [ready]
returns: >-
  ready.?reason.orValue('') in ['DependencyNotReady', 'SourceNotReady', 'NoSourceArtifact', 'HealthCheckCanceled'] ||
  ready.?reason.orValue('') == 'ArtifactFailed' && messageOf(ready).matches('(?i)artifact not found[,.] retrying')
---
kind: Function
name: sourceReference
returns: object.?spec.?sourceRef.or(object.?spec.?chartRef).or(object.?spec.?chart.?spec.?sourceRef)
---
# The entries of `dependsOn` that the message names, or the ImageRepository of an ImagePolicy.
kind: Function
name: awaitedDependencies
params: [ready]
returns: >-
  ready.?reason.orValue('') != 'DependencyNotReady' ? [] :
  object.?spec.?dependsOn.orValue([])
    .filter(d, messageOf(ready).contains("'" + d.?namespace.or(object.?metadata.?namespace).orValue('') + '/' + d.name + "'"))
    .map(d, sibling(object.kind, d)) +
  [?object.?spec.?imageRepositoryRef].map(ref, sibling('ImageRepository', ref))
---
kind: Function
name: sibling
params: [kind, ref]
returns: "{'apiVersion': object.apiVersion, 'kind': kind, 'name': ref.name, ?'namespace': ref.?namespace}"
---
# What a failed health check lists, as in `[Deployment/shop/web status: 'Failed']`. It leaves out the API group.
kind: Function
name: unhealthyIn
params: [ready]
returns: >-
  cel.bind(versions, {
    'Deployment': 'apps/v1', 'StatefulSet': 'apps/v1', 'DaemonSet': 'apps/v1', 'Job': 'batch/v1',
    'Pod': 'v1', 'Service': 'v1', 'PersistentVolumeClaim': 'v1', 'Certificate': 'cert-manager.io/v1',
    'HelmRelease': 'helm.toolkit.fluxcd.io/v2', 'Kustomization': 'kustomize.toolkit.fluxcd.io/v1'},
  messageOf(ready).capturesAll(r'(\w+)/([\w.-]+)/([\w.-]+) status:')
    .map(m, m[1] in versions, {'apiVersion': versions[m[1]], 'kind': m[1], 'namespace': m[2], 'name': m[3]}))
