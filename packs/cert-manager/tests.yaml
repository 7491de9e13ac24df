kind: Test
name: issuing-may-take-ten-minutes
now: 2025-12-31T23:05:00Z
files: [fixtures/unissued.yaml]
expect: {findings: [], pending: [{rule: certificate-not-ready}]}
steps:
  - after: 5m
    expect: {findings: [{rule: certificate-not-ready}], diagnoses: []}
  - merge: [{kind: Certificate, metadata: {name: web, generation: 2}}]
    expect: {findings: [], pending: []}
---
kind: Test
name: the-issuer-is-to-blame-before-the-challenge
files: [fixtures/unissued.yaml, fixtures/order.yaml]
expect: {diagnoses: [{rule: challenge-unmet, culprit: web-1-a-0, evidence: {name: shop.example}}]}
steps:
  - merge: [{kind: ClusterIssuer, metadata: {name: acme}, status: {conditions: [{type: Ready, status: 'False'}]}}]
    expect:
      findings: [{rule: certificate-not-ready, symptomOf: [ClusterIssuer/acme]}, {rule: issuer-not-ready}]
      diagnoses: [{rule: issuer-is-not-ready, culprit: acme}]
  - merge: [{kind: Certificate, metadata: {name: web}, spec: {issuerRef: {kind: null}}}]
    expect: {diagnoses: [{rule: issuer-not-found, culprit: acme}]}
---
kind: Test
name: an-external-issuer-is-not-missing
files: [fixtures/unissued.yaml]
steps:
  - merge: [{kind: Certificate, metadata: {name: web}, spec: {issuerRef: {group: ca.example, kind: Issuer}}}]
    expect: {findings: [{rule: certificate-not-ready}], diagnoses: []}
---
kind: Test
name: only-the-current-request-counts
files: [fixtures/unissued.yaml, fixtures/order.yaml]
steps:
  - delete: [Challenge/web-1-a-0]
    merge: [{kind: CertificateRequest, metadata: {name: web-1}, status: {conditions: [{type: Ready, status: 'False', reason: Denied}]}}]
    expect: {diagnoses: [{rule: request-refused, culprit: web-1, cause: RequestDenied}]}
  - merge: [{kind: CertificateRequest, metadata: {name: web-1}, status: {conditions: [{type: Ready, status: 'False', reason: Failed}]}}]
    expect: {diagnoses: [{rule: request-refused, cause: RequestFailed}]}
  - merge:
      - kind: CertificateRequest
        metadata: {name: web-1}
        status: {conditions: [{type: Ready, status: 'False', reason: Failed, message: '429 urn:ietf:params:acme:error:rateLimited'}]}
    expect: {diagnoses: [{rule: request-refused, cause: RateLimited}]}
  - merge: [{kind: CertificateRequest, metadata: {name: web-1}, status: null}]
    expect: {diagnoses: [{rule: request-refused, cause: RequestNotApproved}]}
  - merge: [{kind: Certificate, metadata: {name: web}, status: {revision: 1}}]
    expect: {diagnoses: []}
---
kind: Test
name: a-stuck-renewal-grows-critical
files: [fixtures/unissued.yaml]
steps:
  - merge:
      - kind: Certificate
        metadata: {name: web}
        status:
          renewalTime: '2026-01-01T00:00:00Z'
          notAfter: '2026-01-31T00:00:00Z'
          conditions: [{type: Ready, status: 'True'}, {type: Issuing, status: 'True', reason: Renewing}]
    expect: {findings: [], pending: []}
  - after: 2h
    expect: {findings: [{rule: renewal-overdue, severity: warning}]}
  - after: 600h
    expect: {findings: [{rule: certificate-expiring, severity: critical}]}
  - merge: [{kind: Certificate, metadata: {name: web}, status: {renewalTime: '2026-01-29T00:00:00Z'}}]
    expect: {findings: []}
---
kind: Test
name: a-renewal-that-never-starts
files: [fixtures/unissued.yaml]
steps:
  - merge:
      - kind: Certificate
        metadata: {name: web}
        status: {renewalTime: '2025-12-31T00:00:00Z', notAfter: '2026-01-30T00:00:00Z', conditions: [{type: Ready, status: 'True'}]}
    expect: {findings: [{rule: renewal-overdue}], diagnoses: [{rule: renewal-not-started}]}
---
kind: Test
name: what-lacks-the-secret-follows-from-the-certificate
files: [fixtures/unissued.yaml, fixtures/consumers.yaml]
expect:
  diagnoses:
    - {rule: mount-awaits-certificate, name: mounts, symptomOf: [Certificate/web]}
    - {rule: mount-awaits-certificate, name: projects}
    - {rule: environment-awaits-certificate, name: reads}
steps:
  - merge: [{kind: Certificate, metadata: {name: web}, spec: {secretName: other-tls}}]
    expect: {diagnoses: []}
