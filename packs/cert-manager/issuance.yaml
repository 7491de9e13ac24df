kind: Query
name: issuer
get:
  reference: issuerReference()
  kinds: [{apiVersion: cert-manager.io/v1, kind: Issuer}, {apiVersion: cert-manager.io/v1, kind: ClusterIssuer}]
---
kind: Diagnosis
name: issuer-not-found
explains: [certificate-not-ready, certificate-expiring, renewal-overdue]
with: {issuer: issuer}
when: issuerReference().hasValue() && !issuer.hasValue()
cause: IssuerNotFound
summary: The issuer that the Certificate names does not exist.
advice: Create it, or correct `issuerRef`. An Issuer must be in the same namespace, and a ClusterIssuer needs its `kind`.
culprit: issuerReference()
---
kind: Diagnosis
name: issuer-is-not-ready
explains: [certificate-not-ready, certificate-expiring, renewal-overdue]
with: {issuer: issuer}
when: statusOf(issuer, 'Ready') == 'False'
cause: IssuerNotReady
summary: The Certificate's issuer is not ready, so it can sign nothing.
advice: Mend the issuer. Its certificates then follow by themselves.
culprit: issuer
symptomOf: {objects: issuer}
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
  request: requests.first()
  verdict: request.condition('Ready')
cases:
  - when: verdict.?reason.orValue('') == 'Denied' || statusOf(request, 'Denied') == 'True'
    cause: RequestDenied
    summary: An approver denied the request for this Certificate.
    advice: Make the Certificate fit the policy, and then renew it.
  - when: verdict.?reason.orValue('') == 'Failed' && verdict.?message.orValue('').contains('rateLimited')
    cause: RateLimited
    summary: The ACME server refuses more certificates for these names for now.
    advice: Wait until the time in the message. Use a staging issuer for experiments.
  - when: verdict.?reason.orValue('') == 'Failed' || statusOf(request, 'InvalidRequest') == 'True'
    cause: RequestFailed
    summary: The request for this Certificate failed at the issuer.
    advice: Mend what the message names, and then renew it, since cert-manager waits an hour or more before it tries again.
  - when: request.hasValue() && statusOf(request, 'Approved') != 'True' && !verdict.hasValue()
    cause: RequestNotApproved
    summary: No approver has approved or denied the request for this Certificate.
    advice: Check that the approver is running, and that one of its policies covers this issuer.
culprit: request
commands: [cmctl renew $name -n $namespace]
evidence:
  request: request.?metadata.?name
  message: verdict.?message
---
kind: Query
name: orders
list: {apiVersion: acme.cert-manager.io/v1, kind: Order, ownedBy: requests.first()}
---
kind: Query
name: challenges
list: {apiVersion: acme.cert-manager.io/v1, kind: Challenge, ownedBy: orders.first()}
---
kind: Diagnosis
name: challenge-unmet
explains: [certificate-not-ready, certificate-expiring, renewal-overdue]
unless: [issuer-not-found, issuer-is-not-ready]
with: {requests: requests, orders: orders, challenges: challenges}
let:
  unmet: challenges.filter(c, c.?status.?state.orValue('') != 'valid')
when: unmet.size() > 0
cases:
  - when: unmet[0].?spec.?type.orValue('') == 'DNS-01'
    cause: ChallengeUnmet
    summary: The DNS record of an ACME challenge has not been created, or cannot be seen.
    advice: Check the solver's credentials, and that its zone is the one that public resolvers ask.
  - cause: ChallengeUnmet
    summary: An ACME challenge for one of the Certificate's names has not been passed.
    advice: Check that the name resolves publicly, and that port 80 there reaches the solver.
culprit: unmet[0]
runbook: https://cert-manager.io/docs/troubleshooting/acme/
evidence:
  name: unmet[0].?spec.?dnsName
  reason: unmet[0].?status.?reason
