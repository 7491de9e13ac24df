apiVersion: celpack.dev/v1
kind: Config
trust:
  - name: first
    key: first.pub
    packs: [frozen, 'cache*', exported]
  - name: second
    key: |
      -----BEGIN PUBLIC KEY-----
      MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEvveKx3NAk1dOZ/HdH1cPFG38wgVq
      hfiRSVlmUIJk7zlNRSiF2otkgpYyAC05d1nTMc9ZOLNFMUK4hqDNyMXx6A==
      -----END PUBLIC KEY-----
  - name: person
    keyless: {issuer: 'https://issuer.example', subject: ann@acme.example, trustedRoot: trusted_root.json}
  - name: workflow
    keyless: {issuer: 'https://issuer.example', subjectPattern: 'https://ci\.example/.+'}
packs:
  - volume: frozen
    name: frozen
    minVersion: 1.2.0
    contentDigest: sha256:5b0ef9f2e82ededff0f5c928b1dd6016c0988354068f41a457f68344bd02b574
    threshold: 2
    settings: {backlog: 100}
    grants: [logs, secretMetadata, otherNamespaces]
    redactAll: true
    actions:
      - name: grow
        namespaces: [shop]
        approval: required
        bounds:
          - {path: spec.consumers, min: 2, max: 10, maxStep: 2, direction: increase}
          - {path: spec.memory, maxFactor: 2}
          - {path: spec.mode, values: [eager, lazy]}
  - image: 127.0.0.1:5917/packs/cached@sha256:9347c39b87a60de44067b3003e292cb77bb68ea5bceefef5687ac50e27c47b84
    threshold: 2
    disable: [unwanted]
  - layout: layout
    digest: sha256:c6d717fd20783bb9b19cdd70d8fa9e3ae8df1e97aee18ce954da93902c4f5552
    threshold: 2
  - builtin: workloads
    actions: [restart]
revoked: ['sha256:0000000000000000000000000000000000000000000000000000000000000000']
cache: cache
registries:
  - {host: '127.0.0.1:5917', plainHttp: true, timeout: 5s}
  - host: registry.example
    caFile: ca.pem
    pullSecret: secret
    proxy: http://proxy.example:3128
    tokenHosts: [auth.example]
    mirrors: [mirror.example/packs]
exclude: {namespaces: [kube-system]}
genericGroups: [acme.example]
limits: {cost: 1000000, memory: 8388608}
prometheus:
  url: http://prometheus.example:9090
  bearerTokenFile: token
  caFile: ca.pem
  headers: {X-Scope-OrgID: shop}
  timeout: 10s
execution:
  minCooldown: 10m
  allowGitOps: true
  allowUnenforced: true
  exemptPaths:
    - {kind: Queue, path: 'metadata.annotations["acme.example/editor"]'}
plugins:
  namespaces: [db-system]
  enabled:
    - name: advisor
      address: 127.0.0.1:9443
      timeout: 5s
      hooks:
        - {event: scale-down, phase: before, fail: closed}
        - {event: scale-down, phase: after, fail: open}
      operations: [backup]
      diagnoses: true
      proposes: [frozen/grow]
      notifications: true
