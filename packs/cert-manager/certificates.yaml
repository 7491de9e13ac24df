kind: Detection
name: certificate-not-ready
resource: {apiVersion: cert-manager.io/*, kind: Certificate}
let:
  ready: object.condition('Ready')
when: ready.?status.orValue('True') != 'True'
for: 10m
since: ready.?lastTransitionTime.or(object.?metadata.?creationTimestamp).optMap(t, timestamp(t))
severity: warning
reason: CertificateNotReady
summary: A Certificate has not been issued.
advice: Follow it from request to order with `cmctl status certificate`; see https://cert-manager.io/docs/troubleshooting/.
evidence:
  reason: ready.?reason
  message: ready.?message
  notAfter: object.?status.?notAfter
---
kind: Detection
name: certificate-expiring
resource: {apiVersion: cert-manager.io/*, kind: Certificate}
let:
  # A short-lived certificate is always near its end, so what counts is an overdue renewal.
  overdue: object.?status.?renewalTime.optMap(t, now - timestamp(t) > duration('1h')).orValue(true)
  failing: >-
    object.condition('Ready').?status.orValue('') == 'False' || object.condition('Issuing').hasValue()
when: >-
  failing && overdue && object.?status.?notAfter.optMap(t, timestamp(t) - now < duration('168h')).orValue(false)
severity: critical
reason: CertificateExpiring
summary: A Certificate has not been renewed, and has expired or will within a week.
advice: Follow it from request to order with `cmctl status certificate`; see https://cert-manager.io/docs/troubleshooting/.
evidence:
  notAfter: object.?status.?notAfter
---
kind: Detection
name: renewal-overdue
resource: {apiVersion: cert-manager.io/*, kind: Certificate}
let:
  issuing: object.condition('Issuing')
# Ready stays True while the old certificate is valid. In its last week, certificate-expiring takes over.
when: >-
  issuing.hasValue() && object.condition('Ready').?status.orValue('') == 'True' &&
  object.?status.?renewalTime.optMap(t, now - timestamp(t) > duration('1h')).orValue(false) &&
  object.?status.?notAfter.optMap(t, timestamp(t) - now >= duration('168h')).orValue(false)
severity: warning
reason: RenewalOverdue
summary: A Certificate is still valid, but its renewal has not succeeded.
advice: Follow it from request to order with `cmctl status certificate`; see https://cert-manager.io/docs/troubleshooting/.
evidence:
  message: issuing.?message
  notAfter: object.?status.?notAfter
---
kind: Query
name: namespaced-issuer
get: {apiVersion: cert-manager.io/v1, kind: Issuer, name: object.?spec.?issuerRef.?name}
---
kind: Query
name: cluster-issuer
get: {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, name: object.?spec.?issuerRef.?name}
---
kind: Diagnosis
name: issuer-not-found
explains: [certificate-not-ready, certificate-expiring, renewal-overdue]
with: {namespaced: namespaced-issuer, clusterWide: cluster-issuer}
let:
  reference: object.?spec.?issuerRef
  kind: optional.ofNonZeroValue(reference.?kind.orValue('')).orValue('Issuer')
# An external issuer is of a kind that this pack cannot read.
when: >-
  reference.?name.hasValue() && reference.?group.orValue('') in ['', 'cert-manager.io'] &&
  !(kind == 'ClusterIssuer' ? clusterWide : namespaced).hasValue()
cause: IssuerNotFound
summary: The issuer that the Certificate names does not exist.
advice: Create it, or correct `issuerRef`. An Issuer must be in the same namespace, and a ClusterIssuer needs its `kind`.
culprit: "{'apiVersion': 'cert-manager.io/v1', 'kind': kind, 'name': reference.?name.orValue('')}"
---
kind: Diagnosis
name: issuer-is-not-ready
explains: [certificate-not-ready, certificate-expiring, renewal-overdue]
with: {namespaced: namespaced-issuer, clusterWide: cluster-issuer}
let:
  issuer: "object.?spec.?issuerRef.?kind.orValue('') == 'ClusterIssuer' ? clusterWide : namespaced"
when: >-
  object.?spec.?issuerRef.?group.orValue('') in ['', 'cert-manager.io'] &&
  issuer.condition('Ready').?status.orValue('True') != 'True'
cause: IssuerNotReady
summary: The Certificate's issuer is not ready, so it can sign nothing.
advice: Mend the issuer. Its certificates then follow by themselves.
culprit: issuer
evidence:
  reason: issuer.condition('Ready').?reason
  message: issuer.condition('Ready').?message
---
kind: Query
name: requests
list:
  apiVersion: cert-manager.io/v1
  kind: CertificateRequest
  ownedBy: object
  # The one for the revision that is being issued.
  where: >-
    candidate.metadata.?annotations[?'cert-manager.io/certificate-revision']
      .optMap(revision, revision == string(object.?status.?revision.orValue(0) + 1)).orValue(true)
---
kind: Diagnosis
name: request-refused
explains: [certificate-not-ready, certificate-expiring, renewal-overdue]
unless: [issuer-not-found, issuer-is-not-ready]
with: {requests: requests}
let:
  refused: requests.filter(r, r.condition('Ready').?reason.orValue('') in ['Denied', 'Failed'])
when: refused.size() > 0
cause: RequestFailed
summary: The request for this Certificate was denied by an approver, or failed at the issuer.
advice: Mend what the message names, and then run `cmctl renew`, since cert-manager waits an hour or more before it tries again.
culprit: refused[0]
evidence:
  request: refused[0].metadata.name
  message: refused[0].condition('Ready').?message
---
kind: Query
name: orders
list: {apiVersion: acme.cert-manager.io/v1, kind: Order, ownedBy: 'requests[?0]'}
---
kind: Query
name: challenges
list: {apiVersion: acme.cert-manager.io/v1, kind: Challenge, ownedBy: 'orders[?0]'}
---
kind: Diagnosis
name: challenge-unmet
explains: [certificate-not-ready, certificate-expiring, renewal-overdue]
unless: [issuer-not-found, issuer-is-not-ready]
with: {requests: requests, orders: orders, challenges: challenges}
let:
  unmet: challenges.filter(c, c.?status.?state.orValue('') != 'valid')
when: unmet.size() > 0
cause: ChallengeUnmet
summary: An ACME challenge for one of the Certificate's names has not been passed.
advice: Check that the name resolves publicly and reaches the solver; see https://cert-manager.io/docs/troubleshooting/acme/.
culprit: unmet[0]
evidence:
  name: unmet[0].?spec.?dnsName
  reason: unmet[0].?status.?reason
---
kind: Detection
name: issuer-not-ready
resource: [{apiVersion: cert-manager.io/*, kind: Issuer}, {apiVersion: cert-manager.io/*, kind: ClusterIssuer}]
let:
  ready: object.condition('Ready')
when: ready.?status.orValue('') == 'False'
for: 2m
since: timestamp(ready.?lastTransitionTime.or(object.?metadata.?creationTimestamp).orValue('1970-01-01T00:00:00Z'))
severity: warning
reason: IssuerNotReady
summary: An issuer is not ready, so none of its certificates can be issued or renewed.
advice: The message names the missing Secret, or the server that refused it.
evidence:
  reason: ready.?reason
  message: ready.?message
