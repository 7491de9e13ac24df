# The addresses in a workload's variables that can only be a Service's: `db:5432`, `http://db.shop.svc/`,
# or a bare name in a variable that ends in `_HOST`. A port of 0 stands for none.
kind: Function
name: addresses
params: [workload]
returns: >-
  containers(workload).map(c, c.?env.orValue([])).flatten()
    .map(e, has(e.value) && !e.name.matches('IMAGE|USER|PASS|(?i:no_proxy)'), addressIn(e, workload)).flatten().distinct()
---
# The groups are the scheme, the name, the namespace, `.svc` and the port.
kind: Function
name: addressIn
params: [variable, workload]
returns: >-
  variable.value
    .capturesAll(r'^((?:[a-z]+:)+//(?:[^/@]*@)?)?([a-z][\w-]*)(?:\.([a-z0-9-]+)(\.svc(?:\.cluster\.local\.?)?)?)?(?::(\d{2,5}))?(?:[/?]|$)', 1)
    .filter(m, m[2] != 'localhost' && (m[4] != '' || m[3] in ['', 'default', workload.?metadata.?namespace.orValue('')]))
    .filter(m, m[5] != '' || m[1].startsWith('http') || m[1] == '' && variable.name.matches('_(HOST|ADDR)$'))
    .map(m, {'variable': dyn(variable.name), 'name': dyn(m[2]), ?'namespace': optional.ofNonZeroValue(dyn(m[3])),
      'port': dyn(m[5] == '' ? 0 : int(m[5]))})
---
kind: Function
name: servicesCalledBy
params: [workload]
returns: addresses(workload).map(a, a.?namespace.optMap(ns, ns == workload.metadata.?namespace.orValue('')).orValue(true), a.name)
---
kind: Function
name: offers
params: [service, port]
returns: service.?spec.?ports.orValue([]).exists(p, p.port == port)
---
kind: Query
name: addressed-service
get: {apiVersion: v1, kind: Service, name: item.name, namespace: item.?namespace}
---
kind: Query
name: services-with-port
list:
  apiVersion: v1
  kind: Service
  where: string(item.port) in candidate.?spec.?ports.orValue([]).map(p, string(p.port))
---
kind: Query
name: pods-of-workload
list: {apiVersion: v1, kind: Pod, selector: object.spec.?selector}
optional: true
---
kind: Query
name: log-of-workload
logs:
  of: pods.filter(p, isReady(p))[?0]
  container: containers(object).filter(c, c.?env.orValue([]).exists(e, e.name == item.variable))[0].name
optional: true
---
# Programs are often given addresses for features that they do not use. So a missing Service counts
# only if another looks like the one that was meant, or the program's log says that the look-up fails.
kind: Detection
name: address-invalid
resource: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: apps/v1, kind: StatefulSet}]
forEach: addresses(object)
key: item.variable + '=' + item.name
with: {service: addressed-service, withPort: services-with-port, pods: pods-of-workload, log: log-of-workload}
let:
  # The name of a headless or external Service leads past its ports.
  lacksPort: >-
    item.port > 0 && !offers(service, item.port) &&
    service.?spec.?clusterIP.orValue('') != 'None' && service.?spec.?type.orValue('') != 'ExternalName'
  isRarePort: '!(item.port in [80, 443, 3000, 5000, 8000, 8080, 8443, 9000, 9090])'
  likely: >-
    withPort.map(s, s.metadata.name).filter(name, !addresses(object).exists(a, a.name == name && a != item) &&
      (name == item.name || !item.?namespace.hasValue() && (isRarePort || name.find('^.{0,4}') == item.name.find('^.{0,4}'))))
  complaint: >-
    log.filter(line, line.contains(item.name) &&
      ['no such host', 'UnknownHost', 'ENOTFOUND', 'not known', 'resolution failed', 'resolve host', 'translate host']
        .exists(phrase, line.contains(phrase))).last()
  isAlias: object.podSpec().?hostAliases.orValue([]).exists(alias, item.name in alias.?hostnames.orValue([]))
when: >-
  !isIdle(object) && object.?status.?observedGeneration.hasValue() && !isAlias &&
  (service.hasValue() ? lacksPort : likely.size() > 0 || complaint.hasValue())
for: 2m
since: (pods.map(p, createdAt(p)).sort().slice(0, math.least(pods.size(), 1)) + [createdAt(object)]).max()
severity: warning
reason: AddressInvalid
summary: A workload's environment holds a cluster address that no Service offers.
evidence:
  variable: item.variable
  host: item.name
  port: optional.ofNonZeroValue(item.port)
---
kind: Query
name: quotas
list: {apiVersion: v1, kind: ResourceQuota}
optional: true
---
kind: Diagnosis
name: service-over-quota
explains: [address-invalid]
with: {quotas: quotas}
when: '!service.hasValue()'
cause: ServiceNotFound
summary: The Service does not exist, and the namespace's ResourceQuota has no room for it.
symptomOf: {objects: quotas, reasons: [ServicesExhausted]}
---
kind: Diagnosis
name: address-misses-service
explains: [address-invalid]
unless: [service-over-quota]
evidence:
  ports: service.?spec.?ports.optMap(ports, ports.map(p, p.port))
  similar: 'service.hasValue() ? optional.none() : optional.ofNonZeroValue(likely)'
  line: 'service.hasValue() ? optional.none() : complaint'
cases:
  - when: service.hasValue()
    cause: ServiceAddressInvalid
    summary: The Service exists, but does not have the port in the variable.
    advice: Use the Service's `port`, and not its `targetPort`.
  - cause: ServiceAddressInvalid
    summary: No Service has the name in the variable.
    advice: Correct the name, or create the Service. One in another namespace is `NAME.NAMESPACE.svc`.
---
kind: Function
name: isPublic
params: [address]
returns: "!address.matches(r'^(10|127|169\\.254|192\\.168|172\\.(1[6-9]|2\\d|3[01])|100)\\.|^(?i:f[cd]|::1)')"
---
kind: Detection
name: cluster-dns-bypassed
resource: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: apps/v1, kind: StatefulSet}]
let:
  nameservers: object.podSpec().?dnsConfig.?nameservers.orValue([])
when: >-
  object.podSpec().?dnsPolicy.orValue('') == 'None' && !isIdle(object) && !object.podSpec().?hostAliases.hasValue() &&
  nameservers.all(server, isPublic(server)) && addresses(object).size() > 0
severity: warning
reason: ClusterDNSBypassed
summary: A workload is given the names of Services, but its pods ask only public name servers.
evidence:
  nameservers: nameservers
  hosts: addresses(object).map(a, a.name).distinct()
---
kind: Diagnosis
name: own-nameservers
explains: [cluster-dns-bypassed]
when: nameservers.size() > 0
cause: PodDNSMisconfigured
summary: The pods have `dnsPolicy` None and do not ask the cluster's DNS, so no Service's name resolves.
advice: Remove `dnsPolicy`, or put the cluster's DNS address first in `dnsConfig.nameservers`.
