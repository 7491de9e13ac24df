# docs/install.md shows these values in use.

image:
  # Required: where you pushed your build of the Containerfile.
  repository: ''
  # The default is the chart's appVersion.
  tag: ''
  # Takes the place of the tag.
  digest: ''
  pullPolicy: IfNotPresent

# The config of docs/config.md, without apiVersion, kind and cache. Trusted keys go under `trust`,
# and packs with their grants under `packs`. A list replaces the one here.
config:
  packs:
    - builtin: '*'

# Files to put beside the config, by name, for its relative paths: keys and CA certificates.
files: {}

# The packs that the kubelet mounts as image volumes, by their `name` under `config.packs`.
# celpack pulls every other `image` itself.
imageVolumes: []

# The kubelet's logins, for celpack's own image and for image volumes: [{name: SECRET}].
imagePullSecrets: []

# A kubernetes.io/dockerconfigjson Secret with the logins for the packs that celpack pulls.
pullSecret: ''

# The roles and admission policies. Do not write them: `celpack rbac --values` prints this key.
# Without it, celpack may read what the built-in packs read, and cannot change a workload.
access: {}

rbac:
  # With false, somebody else applies the roles and the policies.
  create: true

# Lists what is open in PolicyReports, where their CRDs are installed.
policyReports: true

# Every replica watches the cluster, and one acts. A second takes over sooner than a new Pod.
replicas: 1

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}

# These two need the Prometheus operator's CRDs.
podMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
  # The matchers that pick celpack's series. The default is the PodMonitor's job.
  selector: ''

podAnnotations: {}
podLabels: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
# The default prefers a different node for each replica.
affinity: {}

# Added to the container, as for HTTPS_PROXY, CELPACK_LOG or the token of a Prometheus.
env: []
volumeMounts: []
volumes: []
