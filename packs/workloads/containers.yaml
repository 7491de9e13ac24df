# A container that is up again counts until it has clearly outlived a short last run. The kubelet
# at times deletes that run before it has reported it.
kind: Function
name: justRestarted
params: [status]
returns: >-
  status.?restartCount.orValue(0) > 0 && status.?state.?running.?startedAt.optMap(started,
    cel.bind(ran, runTime(status.?lastState.?terminated).orValue(duration('0s')),
      ran < duration('10m') && now - timestamp(started) < ran + ran + duration('1m'))).orValue(false)
---
kind: Function
name: isUpForAWhile
params: [status]
returns: status.?state.?running.hasValue() && !justRestarted(status)
---
kind: Function
name: runTime
params: [run]
returns: run.?startedAt.optFlatMap(started, run.?finishedAt.optMap(ended, timestamp(ended) - timestamp(started)))
---
# Whether a container that has exited with success is started again all the same.
kind: Function
name: alwaysRestarts
params: [status]
returns: >-
  containerOf(status).?restartPolicy.orValue(
    object.?spec.?containers.orValue([]).exists(c, c.name == status.name) ? object.spec.?restartPolicy.orValue('Always') : ''
  ) == 'Always'
---
kind: Function
name: isLooping
params: [status]
returns: >-
  waitingReason(status) == 'CrashLoopBackOff' ||
  status.?restartCount.orValue(0) >= 3 &&
    (status.?state.?terminated.optMap(run, run.?exitCode.orValue(0) != 0 || alwaysRestarts(status)).orValue(false) || justRestarted(status))
---
kind: Detection
name: crash-loop
resource: {apiVersion: v1, kind: Pod}
forEach: statuses(object)
key: item.name
let:
  containerStatus: item
  containerName: item.name
  last: lastRun(item)
when: isLooping(item) && !isDeleted(object) && !hasEnded(object)
keepFiringFor: 10m # the kubelet, too, forgets its back-off after ten good minutes
severity: critical
reason: CrashLoopBackOff
summary: A container keeps exiting, and Kubernetes waits longer before each restart.
advice: Read the log of its last run.
commands:
  - kubectl logs $name -n $namespace -c $containerName --previous
evidence:
  restarts: item.?restartCount
  exitCode: last.?exitCode
  exitReason: last.?reason
---
# A probe takes a minute or more for each kill, so its first ones come long before a crash loop.
kind: Detection
name: killed-by-probe
resource: {apiVersion: v1, kind: Pod}
forEach: statuses(object)
key: item.name
with: {events: events}
let:
  containerStatus: item
  last: lastRun(item)
  kills: fatalProbeFailures(events, item)
  # One kill is no pattern, unless the probe fails in the new run too.
  recurs: >-
    item.restartCount > 1 ||
    kills.exists(e, e.?lastTimestamp.optMap(t, timestamp(t) > timestamp(item.state.running.startedAt)).orValue(false))
when: >-
  item.?restartCount.orValue(0) in [1, 2] && justRestarted(item) && !isDeleted(object) && !hasEnded(object) &&
  kills.size() > 0 && recurs
keepFiringFor: 2m
severity: warning
reason: KilledByProbe
summary: The kubelet has restarted a container for failing a probe, and the probe goes on failing.
evidence:
  restarts: item.restartCount
---
kind: Function
name: ownPorts
params: [container]
returns: >-
  (container.?ports.orValue([]).map(p, string(p.containerPort) + p.?protocol.orValue('TCP')) +
    container.?env.orValue([]).map(e, e.name in ['PORT', 'SERVER_PORT'] && has(e.value), e.value + 'TCP')).distinct()
---
kind: Function
name: sharesPort
params: [status]
returns: >-
  containerOf(status).optMap(own, object.spec.containers.exists(other,
    other.name != own.name && sets.intersects(ownPorts(own), ownPorts(other)))).orValue(false)
---
# The container that has the port answers the other's probes, so the Pod looks ready between crashes.
kind: Detection
name: port-clash
resource: {apiVersion: v1, kind: Pod}
forEach: statuses(object)
key: item.name
let:
  containerStatus: item
when: >-
  item.?restartCount.orValue(0) in [1, 2] && justRestarted(item) && lastRun(item).?reason.orValue('') == 'Error' &&
  sharesPort(item) && !isDeleted(object) && !hasEnded(object)
keepFiringFor: 2m
severity: warning
reason: PortClash
summary: A container has just crashed, and is set to the same port as another in its Pod.
evidence:
  restarts: item.restartCount
---
kind: Detection
name: cannot-start
resource: {apiVersion: v1, kind: Pod}
forEach: statuses(object)
key: item.name
let:
  last: lastRun(item)
when: >-
  waitingReason(item) in ['CreateContainerError', 'RunContainerError', 'PreStartHookError', 'PostStartHookError'] &&
  !isDeleted(object)
keepFiringFor: 6m # between two tries, the status shows only a back-off, of up to five minutes
severity: critical
reason: CreateContainerError
summary: The container runtime cannot create or start a container.
advice: The message is the runtime's own. A wrong command, mount or lifecycle hook is the usual cause.
evidence:
  message: item.?state.?waiting.?message
---
kind: Diagnosis
name: cannot-execute
explains: [crash-loop, cannot-start]
let:
  neverRan: last.?reason.orValue('') in ['StartError', 'ContainerCannotRun']
  said: "waitingReason(item).endsWith('Error') ? item.state.waiting.?message : last.?message"
  error: said.orValue('')
evidence:
  message: said
cases:
  - when: error.matches('init was OOM-killed|memory limit too low')
    cause: MemoryLimitTooLow
    summary: The memory limit is too low for the runtime even to start the container.
    advice: Raise the limit. Check its unit too, since `128m` is a fraction of a byte and `128Mi` is meant.
  - when: error.matches('error mounting|failed to (create|prepare) subPath')
    cause: MountFailing
    summary: The runtime cannot mount one of the container's volumes.
    advice: Check that the `subPath` exists in the volume, and that a file is not mounted over a directory.
  - when: error.contains('exec format error')
    cause: CommandCannotRun
    summary: The container's program is built for another architecture than the node's, or is a script with no `#!` line.
    advice: Build the image for the node's architecture, or select nodes by `kubernetes.io/arch`.
  - when: neverRan || last.?exitCode.orValue(0) in [126, 127] || error.contains('executable file not found')
    cause: CommandCannotRun
    summary: The container's command is missing from the image, or is not executable.
    advice: Compare `command` and `args` with the image, and check that it is built for the node's architecture.
---
# A program that crashes at once fails its hook too, but the kubelet does not have to stop it.
kind: Diagnosis
name: hook-fails
explains: [crash-loop, cannot-start]
with: {events: events}
when: >-
  containerOf(item).?lifecycle.?postStart.hasValue() &&
  last.?exitCode.orValue(0) in [0, 137, 143] && last.?reason.orValue('') != 'OOMKilled' &&
  (waitingReason(item) == 'PostStartHookError' || messages(about(events, item), ['FailedPostStartHook']).size() > 0)
cause: PostStartHookFailing
summary: The container's `postStart` hook fails, so the kubelet stops the container.
advice: Run the hook's command in the image. It starts together with the program, which may not listen yet.
---
kind: Detection
name: config-error
resource: {apiVersion: v1, kind: Pod}
forEach: statuses(object)
key: item.name
let:
  message: item.?state.?waiting.?message.orValue('')
when: waitingReason(item) == 'CreateContainerConfigError' && !isDeleted(object)
severity: critical
reason: CreateContainerConfigError
summary: The kubelet cannot put together a container's configuration.
advice: The message names the Secret, the ConfigMap or the security setting at fault.
evidence:
  message: item.?state.?waiting.?message
---
# The Secret or the ConfigMap that the kubelet says it cannot find.
kind: Function
name: missingReference
params: [message]
returns: >-
  message.capturesAll('(secret|configmap) "([^"]+)" not found', 1)[?0]
    .optMap(m, reference(m[1] == 'secret' ? 'Secret' : 'ConfigMap', m[2]))
---
kind: Diagnosis
name: reference-missing
explains: [config-error]
let:
  missing: missingReference(message)
culprit: missing
cases:
  - when: missing.?kind.orValue('') == 'Secret'
    cause: SecretNotFound
    summary: A Secret that the container's environment refers to does not exist.
    advice: Create it in the Pod's namespace, or mark the reference `optional`.
  - when: missing.hasValue()
    cause: ReferenceNotFound
    summary: A ConfigMap that the container's environment refers to does not exist.
    advice: Create it in the Pod's namespace, or mark the reference `optional`.
  - when: message.contains("couldn't find key")
    cause: ReferenceNotFound
    summary: A Secret or a ConfigMap lacks a key that the container's environment refers to.
    advice: Add the key that the message names, or correct it in the pod template.
---
kind: Diagnosis
name: runs-as-root
explains: [config-error]
when: message.matches('runAsNonRoot|non-root policy')
cause: RunsAsRoot
summary: The container has `runAsNonRoot`, but its user is root, or is a name that the kubelet cannot check.
advice: Set `runAsUser` to the number of a user other than root.
