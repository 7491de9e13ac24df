apiVersion: celpack.dev/v1
kind: Config
trust:
  - {name: first, key: ../first.pub}
  - {name: third, key: third.pub}
packs:
  - volume: linked
    contentDigest: sha256:5a20808b64982babbc2850903134e63b1b70856b355bf2cf400f85e428a1356c
    for: {stalled: 2m}
    actions: [{name: rebalance, approval: required}]
  - image: 127.0.0.1:5917/packs/cached@sha256:9347c39b87a60de44067b3003e292cb77bb68ea5bceefef5687ac50e27c47b84
    signatureRepository: 127.0.0.1:5917/signatures
  - builtin: '*'
cache: ../cache
silence:
  - {rule: linked/stalled, kind: Queue, name: calm, namespace: shop, until: 2026-02-01T00:00:00Z, reason: It is being moved.}
  - {selector: 'tier in (test)'}
  - {selector: {matchLabels: {tier: none}}}
silenceByAnnotation: true
limits: {budget: 2}
prometheus:
  url: http://127.0.0.1:5918
  matchers: {cluster: prod}
execution: {paused: false, maxConcurrent: 2, maxPerHour: 10, maxReverts: 1, approvalTimeout: 12h}
