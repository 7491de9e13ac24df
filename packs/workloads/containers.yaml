kind: Query
name: events
events: {}
---
kind: Query
name: previous-log
logs: {container: item.name, previous: true, tailLines: 20}
---
kind: Detection
name: crash-loop
resource: {apiVersion: v1, kind: Pod}
forEach: object.?status.?initContainerStatuses.orValue([]) + object.?status.?containerStatuses.orValue([])
key: item.name
let:
  last: item.?state.?terminated.or(item.?lastState.?terminated)
# Between two back-offs a container shows as terminated for a moment.
when: >-
  (item.?state.?waiting.?reason.orValue('') == 'CrashLoopBackOff' ||
    item.?state.?terminated.?exitCode.orValue(0) != 0 && item.?restartCount.orValue(0) >= 3) &&
  !object.?metadata.?deletionTimestamp.hasValue() && !(object.?status.?phase.orValue('') in ['Succeeded', 'Failed'])
severity: critical
reason: CrashLoopBackOff
summary: A container keeps exiting, and Kubernetes waits longer before each restart.
advice: Read the log of its last run with `kubectl logs --previous`.
evidence:
  restarts: item.?restartCount
  exitCode: last.?exitCode
  exitReason: last.?reason
---
kind: Diagnosis
name: cannot-execute
explains: [crash-loop]
when: last.?exitCode.orValue(0) in [126, 127] || last.?reason.orValue('') in ['StartError', 'ContainerCannotRun']
cause: CommandCannotRun
summary: The container's command is missing from the image, or is not executable.
advice: Compare `command` and `args` with the image, and check that it is built for the node's architecture.
evidence:
  message: last.?message
---
kind: Diagnosis
name: liveness-probe-kills
explains: [crash-loop]
with: {events: events}
let:
  failures: >-
    events.filter(e, e.?reason.orValue('') == 'Unhealthy' &&
      e.?message.orValue('').matches('^(Liveness|Startup) probe') &&
      e.?involvedObject.?fieldPath.optMap(path, path.contains('{' + item.name + '}')).orValue(true))
when: last.?exitCode.orValue(0) in [0, 137, 143] && last.?reason.orValue('') != 'OOMKilled' && failures.size() > 0
cause: LivenessProbeFailing
summary: The kubelet stops the container because its liveness or startup probe fails.
advice: Check the probe's path and port. If the container is only slow to start, give it a longer startup probe.
evidence:
  probe: failures[0].?message
---
kind: Diagnosis
name: application-error
explains: [crash-loop]
unless: [cannot-execute]
with: {log: previous-log}
when: last.?reason.orValue('') == 'Error' && !(last.?exitCode.orValue(0) in [0, 137, 143])
cause: ApplicationError
summary: The program in the container exits with an error of its own.
advice: The end of `kubectl logs --previous` usually names the missing setting or the service that it cannot reach.
evidence:
  message: last.?message
  log: log
---
kind: Detection
name: image-pull
resource: {apiVersion: v1, kind: Pod}
forEach: object.?status.?initContainerStatuses.orValue([]) + object.?status.?containerStatuses.orValue([])
key: item.name
let:
  message: item.?state.?waiting.?message.orValue('')
when: >-
  item.?state.?waiting.?reason.orValue('') in
    ['ImagePullBackOff', 'ErrImagePull', 'InvalidImageName', 'ErrImageNeverPull', 'ImageInspectError', 'RegistryUnavailable'] &&
  !object.?metadata.?deletionTimestamp.hasValue()
severity: critical
reason: ImagePullBackOff
summary: A container's image cannot be pulled.
advice: Check the image's name and tag, and the Pod's `imagePullSecrets`.
evidence:
  image: item.?image
  message: item.?state.?waiting.?message
---
kind: Diagnosis
name: image-missing
explains: [image-pull]
when: message.matches('(?i)not found|manifest unknown|no match for platform|invalid reference format')
cause: ImageNotFound
summary: The registry has no such image for this node.
advice: Correct the name or the tag, or push the image for the node's architecture.
---
kind: Diagnosis
name: registry-refuses
explains: [image-pull]
when: message.matches('(?i)unauthorized|access denied|authentication required|403 Forbidden|no basic auth')
cause: RegistryLoginRefused
summary: The registry refuses the node's credentials, or hides a repository that does not exist.
advice: Add a pull secret to the Pod or its ServiceAccount, or renew the one that is there.
---
kind: Diagnosis
name: registry-unreachable
explains: [image-pull]
when: message.matches('(?i)toomanyrequests|too many requests|i/o timeout|no such host|connection refused|x509:')
cause: RegistryUnreachable
summary: The node cannot reach the registry, does not trust it, or is over its rate limit.
advice: Try the pull from the node. Log in or use a mirror if the limit is the cause.
---
kind: Detection
name: config-error
resource: {apiVersion: v1, kind: Pod}
forEach: object.?status.?initContainerStatuses.orValue([]) + object.?status.?containerStatuses.orValue([])
key: item.name
let:
  message: item.?state.?waiting.?message.orValue('')
when: >-
  item.?state.?waiting.?reason.orValue('') == 'CreateContainerConfigError' &&
  !object.?metadata.?deletionTimestamp.hasValue()
severity: critical
reason: CreateContainerConfigError
summary: The kubelet cannot put together a container's configuration.
advice: The message names the Secret, the ConfigMap or the security setting at fault.
evidence:
  message: item.?state.?waiting.?message
---
kind: Diagnosis
name: reference-missing
explains: [config-error]
let:
  missing: message.find('(secret|configmap) "[^"]+" not found')
when: missing != ''
cause: ReferenceNotFound
summary: A Secret or a ConfigMap that the container's environment refers to does not exist.
advice: Create it in the Pod's namespace, or mark the reference `optional`.
culprit: >-
  {'apiVersion': 'v1', 'kind': missing.startsWith('secret') ? 'Secret' : 'ConfigMap', 'name': missing.split('"')[1]}
---
kind: Detection
name: cannot-start
resource: {apiVersion: v1, kind: Pod}
forEach: object.?status.?initContainerStatuses.orValue([]) + object.?status.?containerStatuses.orValue([])
key: item.name
when: >-
  item.?state.?waiting.?reason.orValue('') in
    ['CreateContainerError', 'RunContainerError', 'PreStartHookError', 'PostStartHookError'] &&
  !object.?metadata.?deletionTimestamp.hasValue()
severity: critical
reason: CreateContainerError
summary: The container runtime cannot create or start a container.
advice: The message is the runtime's own. A wrong command, mount or lifecycle hook is the usual cause.
evidence:
  message: item.?state.?waiting.?message
