# `kind` is Liveness, Readiness or Startup.
kind: Function
name: probeFailures
params: [events, status, kind]
returns: >-
  about(events, status).filter(e, e.?reason.orValue('') == 'Unhealthy' && e.?message.orValue('').startsWith(kind + ' probe'))
---
kind: Function
name: secondsToKill
params: [probe]
returns: >-
  probe.?initialDelaySeconds.orValue(0) + probe.?periodSeconds.orValue(10) * (probe.?failureThreshold.orValue(3) - 1)
---
# The failures of a probe, if it was they that ended the last run. A program that crashes by itself fails
# its probe too, but sooner or less often than a kill needs. A killed one may exit with any code.
kind: Function
name: killsBy
params: [failures, probe, run]
returns: >-
  run.?reason.orValue('') != 'OOMKilled' &&
  runTime(run).optMap(ran, ran.getSeconds() + 1 >= secondsToKill(probe)).orValue(true) &&
  (run.?exitCode.orValue(0) in [0, 137, 143] ||
    failures.map(e, e.?count.or(e.?series.?count).orValue(1)).sum() >= probe.?failureThreshold.orValue(3))
  ? failures : []
---
kind: Function
name: fatalProbeFailures
params: [events, status]
returns: >-
  !lastRun(status).hasValue() && !justRestarted(status) ? [] :
  killsBy(probeFailures(events, status, 'Liveness'), containerOf(status).?livenessProbe, lastRun(status)) +
  killsBy(probeFailures(events, status, 'Startup'), containerOf(status).?startupProbe, lastRun(status))
---
kind: Function
name: probePort
params: [probe]
returns: probe.?httpGet.?port.or(probe.?tcpSocket.?port).or(probe.?grpc.?port)
---
kind: Function
name: wentUnanswered
params: [failures]
returns: failures.all(e, e.message.matches('connection refused|failed to connect service|probe errored'))
---
# A container need not declare its ports, so this says nothing of one that declares none.
kind: Function
name: hasWrongPort
params: [probe, container, failures]
returns: >-
  container.?ports.orValue([]).size() > 0 && wentUnanswered(failures) &&
  probePort(probe).optMap(port, !containers(object).exists(c,
    c.?ports.orValue([]).exists(p, port in [dyn(p.containerPort), p.?name.orValue('')]))).orValue(false)
---
# Some servers answer a foreign protocol with a 400, or hang up. That counts if another probe speaks gRPC there.
kind: Function
name: hasWrongProtocol
params: [probe, container, failures]
returns: >-
  failures.exists(e,
    e.message.matches('malformed HTTP|HTTP response to HTTPS client|not look like a TLS|server preface|not implement the grpc health') ||
    e.message.matches('statuscode: (400|415|505)|EOF$|connection reset') && probe.?httpGet.hasValue() &&
      [container.?livenessProbe, container.?readinessProbe].exists(other, other.?grpc.?port == probePort(probe)))
