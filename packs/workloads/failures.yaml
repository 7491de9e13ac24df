# Why a container exits or stays unready, with the surest causes first. Each detection that is
# explained here names the container in its variable `containerStatus`.
kind: Diagnosis
name: liveness-probe-misaimed
explains: [crash-loop, killed-by-probe, not-ready]
with: {events: events}
let:
  container: containerOf(containerStatus)
  failures: fatalProbeFailures(events, containerStatus)
  isStartup: failures[0].message.startsWith('Startup')
  probe: 'isStartup ? container.?startupProbe : container.?livenessProbe'
  wrongPort: hasWrongPort(probe, container, failures)
  wrongProtocol: hasWrongProtocol(probe, container, failures)
when: failures.size() > 0 && probe.hasValue()
evidence:
  probe: failures[0].message
  declaredPorts: container.?ports.optMap(ports, ports.map(p, p.containerPort))
cases:
  - when: isStartup && (wrongPort || wrongProtocol)
    cause: StartupProbeMisaimed
    summary: The startup probe has the wrong port or protocol, so the kubelet kills the container.
    advice: Aim the probe at a port that the program listens on, in the protocol that it speaks.
  - when: wrongProtocol
    cause: LivenessProbeWrongProtocol
    summary: The port answers the liveness probe in another protocol, so the kubelet kills the container.
    advice: Use the kind of probe that the port speaks, which is `grpc`, `tcpSocket`, or `httpGet` with the right `scheme`.
  - when: wrongPort
    cause: LivenessProbeWrongPort
    summary: The liveness probe is aimed at a port that the container does not declare, and nothing answers there.
    advice: Aim the probe at the port that the program listens on.
  - when: >-
      !container.?startupProbe.hasValue() && secondsToKill(probe) <= 30 && wentUnanswered(failures) &&
      lastRun(containerStatus).?exitCode.orValue(0) != 1
    cause: LivenessProbeTooEarly
    summary: The liveness probe kills the container within seconds, before the program listens.
    advice: Add a `startupProbe` that allows for the slowest start, or raise `initialDelaySeconds` and `failureThreshold`.
---
kind: Diagnosis
name: readiness-probe-misaimed
explains: [not-ready]
with: {events: events}
let:
  container: containerOf(containerStatus)
  failures: probeFailures(events, containerStatus, 'Readiness')
# A program that has just died answers on no port.
when: failures.size() > 0 && isUpForAWhile(containerStatus)
evidence:
  probe: failures[0].message
  declaredPorts: container.?ports.optMap(ports, ports.map(p, p.containerPort))
cases:
  - when: hasWrongProtocol(container.?readinessProbe, container, failures)
    cause: ReadinessProbeWrongProtocol
    summary: The port answers the readiness probe in another protocol.
    advice: Use the kind of probe that the port speaks, which is `grpc`, `tcpSocket`, or `httpGet` with the right `scheme`.
  - when: hasWrongPort(container.?readinessProbe, container, failures)
    cause: ReadinessProbeWrongPort
    summary: The readiness probe is aimed at a port that the container does not declare, and nothing answers there.
    advice: Aim the probe at the port that the program listens on.
---
kind: Query
name: services-by-address
list:
  apiVersion: v1
  kind: Service
  where: candidate.?spec.?clusterIP.orValue('') == address
optional: true
---
kind: Query
name: services-elsewhere-by-address
list:
  apiVersion: v1
  kind: Service
  namespace: "''"
  where: candidate.?spec.?clusterIP.orValue('') == address
optional: true
---
kind: Diagnosis
name: dependency-down
explains: [crash-loop, killed-by-probe, not-ready, init-stuck, pod-failed]
with: {previous: previous-log, current: current-log, near: services-by-address, far: services-elsewhere-by-address}
let:
  said: lastWords(containerStatus, previous, current)
  line: (lookUpFailures(said) + connectionFailures(said)).last()
  address: line.value().find(r'\b\d+\.\d+\.\d+\.\d+\b')
  byAddress: "address == '' ? [] : near.size() > 0 ? near : far"
when: line.hasValue()
cause: DependencyUnreachable
summary: The program cannot reach a Service that is itself failing.
evidence:
  line: line
symptomOf:
  objects: servicesNamedIn(line.value()) + byAddress
  reasons: [NoEndpoints, ScaledToZero, PortMismatch]
---
# Those of MySQL, PostgreSQL and Redis.
kind: Function
name: servesDatabase
params: [pod]
returns: containers(pod).exists(c, c.?ports.orValue([]).exists(p, p.containerPort in [3306, 5432, 6379]))
---
kind: Query
name: unready-databases
list:
  apiVersion: v1
  kind: Pod
  where: "!holds(candidate, 'Ready') && servesDatabase(candidate)"
optional: true
---
# The server's refusal does not say which server it is, but one that is full fails its own probe too.
kind: Diagnosis
name: database-full
explains: [crash-loop, not-ready]
with: {previous: previous-log, current: current-log, databases: unready-databases}
let:
  line: connectionLimits(lastWords(containerStatus, previous, current)).last()
when: line.hasValue() && !servesDatabase(object)
cause: TooManyConnections
summary: A database has as many connections as it allows, and is not ready.
evidence:
  line: line
symptomOf: {objects: databases, reasons: [NotReady, KilledByProbe]}
---
kind: Query
name: cluster-dns
get: {apiVersion: v1, kind: Service, namespace: "'kube-system'", name: "'kube-dns'"}
optional: true
---
kind: Diagnosis
name: log-names-cause
explains: [crash-loop, killed-by-probe, port-clash, not-ready, init-stuck, pod-failed]
unless: [dependency-down, database-full, dns-down, cannot-execute]
with: {previous: previous-log, current: current-log, events: events, dns: cluster-dns}
let:
  said: lastWords(containerStatus, previous, current)
  # A database's own probe is one of its clients.
  saidByClients: said + messages(about(events, containerStatus), ['Unhealthy'])
  busy: connectionLimits(saidByClients)
  login: >-
    saying(saidByClients, ['access denied for user', 'password authentication failed', 'login failed for user',
      'wrongpass', 'noauth authentication', 'authenticationfailed'])
  readOnly: saying(said, ['read-only option', 'in a read-only transaction', 'against a read only replica'])
  portTaken: saying(said, ['address already in use', 'address in use', 'was already in use', 'eaddrinuse'])
  denied: deniedFiles(said)
  full: saying(said, ['no space left on device']).filter(line, saying([line], ['watch', 'inotify']) == [])
  foreign: saying(said, ['exec format error'])
  heap: saying(said, ['outofmemoryerror', 'javascript heap out of memory'])
  unknownHost: lookUpFailures(said)
  unreachable: connectionFailures(said)
  mounts: containerOf(containerStatus).?volumeMounts.orValue([]).map(m, !m.?readOnly.orValue(false), m.mountPath)
  # A node's own cache listens on a link-local address.
  ownResolvers: >-
    object.?spec.?dnsPolicy.orValue('') == 'None' && !object.spec.?dnsConfig.?nameservers.orValue([]).exists(server,
      server.startsWith('169.254.') || server == dns.?spec.?clusterIP.orValue(''))
evidence:
  line: "[busy, login, readOnly, portTaken, denied, full, foreign, heap, unknownHost, unreachable].map(lines, lines.last()).unwrapOpt()[?0]"
cases:
  - when: busy.size() > 0
    cause: TooManyConnections
    summary: A database has as many connections as it allows.
    advice: Find the clients that hold them, and shrink their pools or raise the server's limit.
  - when: login.size() > 0
    cause: DatabaseLoginRefused
    summary: A database refuses the program's user or password.
    advice: Compare the credentials in the container's environment and Secrets with the database's.
  - when: readOnly.size() > 0
    cause: DatabaseReadOnly
    summary: The database that the program writes to is read-only.
    advice: Point the program at the primary, or find why the server was made read-only, such as a failover or a full disk.
  - when: portTaken.size() > 0
    cause: PortConflict
    summary: The port that the program wants is already in use.
    advice: The containers of a Pod share their ports, and under `hostNetwork` the node's too. Give each its own.
  # A path that is not absolute is in the working directory, which for a server is usually its volume.
  - when: denied.exists(l, mounts.exists(path, l.contains(path) || !l.matches(r'''(^|[\s"'=(])/\w''')))
    cause: VolumePermissionDenied
    summary: The container's user may not read or write one of its volumes.
    advice: Set `fsGroup` or `runAsUser` to match the files' owner. For a `hostPath` or NFS volume, change the owner there.
  - when: denied.size() > 0
    cause: PermissionDenied
    summary: The container's user may not use a file that the program needs.
    advice: Run it as the user that the image was built for, or mount a volume where it writes.
  - when: full.size() > 0
    cause: NoSpaceLeft
    summary: A file system that the program writes to is full.
    advice: Find it by the path in the log. Grow that volume, or delete from it. If the path is in no volume, check the node's disk.
  - when: foreign.size() > 0
    cause: CommandCannotRun
    summary: The container's program is built for another architecture than the node's, or is a script with no `#!` line.
    advice: Build the image for the node's architecture, or select nodes by `kubernetes.io/arch`.
  - when: heap.size() > 0
    cause: HeapExhausted
    summary: The program's runtime has used all the heap that it is set to take.
    advice: Raise the runtime's own limit, such as `-Xmx`, and the container's with it.
  - when: ownResolvers
    cause: PodDNSMisconfigured
    summary: The Pod has `dnsPolicy` None and does not ask the cluster's DNS, so no Service's name resolves.
    advice: Remove `dnsPolicy`, or put the cluster's DNS address first in `dnsConfig.nameservers`.
  - when: unknownHost.size() > 0
    cause: HostNotFound
    summary: The program cannot look up a host's name.
    advice: Check the name in its settings. A Service in another namespace is `NAME.NAMESPACE`.
  - when: unreachable.size() > 0
    cause: DependencyUnreachable
    summary: A server that the program needs refuses its connections, or does not answer.
    advice: Compare the host and port in its settings with the Service's, and check any NetworkPolicy between them.
  - when: sharesPort(containerStatus)
    cause: PortConflict
    summary: Two containers of the Pod are set to the same port.
    advice: The containers of a Pod share their ports. Give each its own.
---
kind: Diagnosis
name: dns-down
explains: [crash-loop, killed-by-probe, not-ready, init-stuck, pod-failed]
with: {previous: previous-log, current: current-log}
when: >-
  !(object.?spec.?dnsPolicy.orValue('') in ['None', 'Default']) &&
  resolverFailures(lastWords(containerStatus, previous, current)).size() > 0
cause: ClusterDNSDown
summary: The program's look-ups fail because the cluster's DNS is down.
symptomOf:
  objects: "{'apiVersion': 'v1', 'kind': 'Service', 'namespace': 'kube-system', 'name': 'kube-dns'}"
  reasons: [NoEndpoints, ScaledToZero]
---
kind: Diagnosis
name: liveness-probe-kills
explains: [crash-loop, killed-by-probe]
unless: [liveness-probe-misaimed]
with: {events: events}
let:
  failures: fatalProbeFailures(events, item)
when: failures.size() > 0
cause: LivenessProbeFailing
summary: The kubelet stops the container because its liveness or startup probe fails.
advice: Check the probe's path and port. If the container is only slow to start, give it a longer startup probe.
evidence:
  probe: failures[0].message
---
kind: Diagnosis
name: readiness-probe-fails
explains: [not-ready]
unless: [node-down, liveness-probe-misaimed, readiness-probe-misaimed]
with: {events: events}
let:
  failures: messages(about(events, containerStatus), ['Unhealthy'])
when: unready.size() > 0 && failures.size() > 0 && (isUpForAWhile(containerStatus) || !wasKilledForMemory(containerStatus))
cause: ProbeFailing
summary: The container fails its probe.
advice: Check the probe's path and port, and whatever the container waits for before it answers.
evidence:
  probe: failures[0]
---
kind: Diagnosis
name: program-finishes
explains: [crash-loop]
unless: [liveness-probe-misaimed, liveness-probe-kills, hook-fails]
when: last.?reason.orValue('') == 'Completed'
cause: ProgramFinishes
summary: The program finishes with success, but the Pod's `restartPolicy` starts it again.
advice: Keep a server in the foreground. Run a task that ends as a Job or an init container.
---
kind: Diagnosis
name: application-error
explains: [crash-loop]
unless: [cannot-execute, liveness-probe-misaimed, liveness-probe-kills]
with: {previous: previous-log, current: current-log}
when: last.?reason.orValue('') == 'Error' && !(last.?exitCode.orValue(0) in [0, 137, 143])
cause: ApplicationError
summary: The program in the container exits with an error of its own.
advice: The end of `kubectl logs --previous` usually names the missing setting or the service that it cannot reach.
evidence:
  message: last.?message
  log: logTail(item, previous, current)
