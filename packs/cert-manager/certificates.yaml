kind: Detection
name: certificate-not-ready
resource: {apiVersion: cert-manager.io/*, kind: Certificate}
let:
  ready: object.condition('Ready')
when: ready.?status.orValue('True') != 'True'
for: 10m
since: changedAt(ready)
severity: warning
reason: CertificateNotReady
summary: A Certificate has not been issued.
advice: Follow it from its request to its order.
commands: [cmctl status certificate $name -n $namespace]
runbook: https://cert-manager.io/docs/troubleshooting/
evidence:
  reason: ready.?reason
  message: ready.?message
  notAfter: object.?status.?notAfter
---
kind: Detection
name: certificate-expiring
resource: {apiVersion: cert-manager.io/*, kind: Certificate}
let:
  failing: statusOf(object, 'Ready') == 'False' || object.condition('Issuing').hasValue()
  # A short-lived certificate is always near its end, so what counts is an overdue renewal.
  overdue: renewalIsOverdue().orValue(failing)
when: overdue && isInLastWeek()
severity: critical
reason: CertificateExpiring
summary: A Certificate has not been renewed, and has expired or will within a week.
advice: Follow it from its request to its order.
commands: [cmctl status certificate $name -n $namespace]
runbook: https://cert-manager.io/docs/troubleshooting/
evidence:
  notAfter: object.?status.?notAfter
---
kind: Detection
name: renewal-overdue
resource: {apiVersion: cert-manager.io/*, kind: Certificate}
let:
  issuing: object.condition('Issuing')
# Ready stays True while the old certificate is valid. In its last week, certificate-expiring takes over.
when: renewalIsOverdue().orValue(false) && statusOf(object, 'Ready') == 'True' && !isInLastWeek()
severity: warning
reason: RenewalOverdue
summary: A Certificate is still valid, but its renewal has not succeeded.
advice: Follow it from its request to its order.
commands: [cmctl status certificate $name -n $namespace]
runbook: https://cert-manager.io/docs/troubleshooting/
evidence:
  message: issuing.?message
  notAfter: object.?status.?notAfter
---
kind: Diagnosis
name: renewal-not-started
explains: [certificate-expiring, renewal-overdue]
when: statusOf(object, 'Ready') == 'True' && !object.condition('Issuing').hasValue()
cause: RenewalNotStarted
summary: The time of renewal has passed, and cert-manager has not begun one.
advice: Check that cert-manager's controller is running, and that its webhook admits its updates.
---
kind: Detection
name: issuer-not-ready
resource: [{apiVersion: cert-manager.io/*, kind: Issuer}, {apiVersion: cert-manager.io/*, kind: ClusterIssuer}]
let:
  ready: object.condition('Ready')
when: ready.?status.orValue('') == 'False'
for: 2m
since: changedAt(ready).orValue(timestamp(0))
severity: warning
reason: IssuerNotReady
summary: An issuer is not ready, so none of its certificates can be issued or renewed.
advice: The message names the missing Secret, or the server that refused it.
evidence:
  reason: ready.?reason
  message: ready.?message
