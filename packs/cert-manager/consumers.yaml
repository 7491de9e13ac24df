# These explain the `workloads` pack's findings: a Pod that lacks a Secret follows from the Certificate behind it.
kind: Query
name: unissued
list:
  apiVersion: cert-manager.io/v1
  kind: Certificate
  # cert-manager clears `notAfter` while the Secret holds no certificate.
  where: candidate.?spec.?secretName.orValue('') in secrets && !candidate.?status.?notAfter.hasValue()
optional: true
---
kind: Diagnosis
name: mount-awaits-certificate
explains: [workloads/stuck-creating]
with: {certificates: unissued}
let:
  secrets: >-
    object.?spec.?volumes.orValue([]).map(volume,
      [?volume.?secret].map(s, !s.?optional.orValue(false), s.?secretName) +
      volume.?projected.?sources.orValue([]).map(p, !p.?secret.?optional.orValue(false), p.?secret.?name))
    .flatten().unwrapOpt()
when: secrets.size() > 0 && certificates.size() > 0
cause: CertificateNotIssued
summary: The Pod mounts the Secret of a Certificate that has not been issued.
symptomOf: {objects: certificates}
---
kind: Diagnosis
name: environment-awaits-certificate
explains: [workloads/config-error]
with: {certificates: unissued}
let:
  secrets: message.capturesAll('secret "([^"]+)" not found').map(match, match[1])
when: secrets.size() > 0 && certificates.size() > 0
cause: CertificateNotIssued
summary: The container reads the Secret of a Certificate that has not been issued.
symptomOf: {objects: certificates}
