# What a container said, and how common runtimes and databases word their troubles.
#
# The kubelet answers with a line of its own for a run whose log it has deleted.
kind: Function
name: ownLines
params: [log]
returns: >-
  log.filter(l, !l.startsWith('unable to retrieve container logs for') && !l.startsWith('failed to try resolving symlinks'))
---
# While a container is terminated, the run before it is the previous one.
kind: Function
name: lastLog
params: [status, previous, current]
returns: >-
  !status.?state.?terminated.hasValue() && lastRun(status).hasValue() && ownLines(previous).size() > 0
  ? ownLines(previous) : ownLines(current)
---
kind: Function
name: logTail
params: [status, previous, current]
returns: >-
  optional.ofNonZeroValue(lastLog(status, previous, current)).optMap(log, log.slice(math.greatest(log.size() - 20, 0), log.size()))
---
# The termination message, where there is one, needs no grant. A kill for memory needs no other cause.
kind: Function
name: lastWords
params: [status, previous, current]
returns: >-
  isUpForAWhile(status) ? ownLines(current) :
  wasKilledForMemory(status) ? [] :
  lastRun(status).?message.hasValue() ? lastRun(status).value().message.split('\n') : lastLog(status, previous, current)
---
# The lines that hold one of these phrases, which are in lower case.
kind: Function
name: saying
params: [lines, phrases]
returns: lines.filter(line, cel.bind(lower, line.lowerAscii(), phrases.exists(phrase, lower.contains(phrase))))
---
# Many programs wait for their database as they start. What they said before it answered is over.
kind: Function
name: sinceConnected
params: [lines]
returns: >-
  lines.slice(lines.transformList(at, line,
    line.matches(r'(?i)\b(connected (to|successfully)|successfully connected|connection established)') &&
      !line.matches(r"(?i)(not|n't|never|no) ((be|get|yet) )?connect|refused|fail|timed out"),
    at + 1).last().orValue(0), lines.size())
---
kind: Function
name: connectionFailures
params: [lines]
returns: >-
  saying(sinceConnected(lines), ['connection refused', 'econnrefused', 'etimedout', 'connect timed out', 'connection timed out',
    'i/o timeout', 'no route to host', 'communications link failure', "can't connect to"])
---
kind: Function
name: connectionLimits
params: [lines]
returns: >-
  saying(lines, ['too many connections', 'too many clients', 'remaining connection slots', 'max number of clients',
    'max_user_connections'])
---
kind: Function
name: lookUpFailures
params: [lines]
returns: >-
  resolverFailures(lines) + saying(lines, ['no such host', 'getaddrinfo enotfound', 'name or service not known',
    'could not resolve host', 'could not translate host', 'host not found', "bad address '", 'name does not resolve'])
---
# Go names the resolver's port. Java says the same whether the resolver is silent or denies the name.
kind: Function
name: resolverFailures
params: [lines]
returns: >-
  saying(lines, ['eai_again', 'temporary failure in name resolution', 'unknownhostexception', ':53: read udp', ':53: server misbehaving'])
---
# Databases, SSH and APIs deny permission in the same words, and so does the kernel for a low port.
kind: Function
name: deniedFiles
params: [lines]
returns: >-
  saying(lines, ['permission denied', 'eacces', 'file.accessdeniedexception']).filter(line,
    line.matches('(?i)/|open|dir|file|creat|writ|read|lock|chown|chmod|acces|errno|os error') &&
    !line.matches(r'(?i)bind|listen|denied (for|to|on) |\(publickey|rpc error|\b403\b'))
---
# Each `name[.namespace[.svc…]]` that a line gives a port, looks up or puts in quotes.
kind: Function
name: servicesNamedIn
params: [line]
returns: >-
  (line.capturesAll(r'(?:^|[\s/@"(=])([a-z][a-z0-9-]*)(?:\.([a-z0-9-]+))?(?:\.svc[a-z.]*)?(?:/[\d.]+)?:\d', 8) +
    line.capturesAll(r'''(?:lookup |ENOTFOUND |Exception: |(?:at|on|name) ["'])([a-z][a-z0-9-]*)(?:\.([a-z0-9-]+))?''', 8))
    .map(m, {'apiVersion': 'v1', 'kind': 'Service', 'name': m[1], ?'namespace': optional.ofNonZeroValue(m[2])})
