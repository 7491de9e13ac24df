apiVersion: celpack.dev/v1
kind: Config
trust:
  - name: acme
    key: acme.pub
    packs: ['acme-*']
packs:
  - volume: acme-queue
    contentDigest: sha256:307c2dba9fa986b29bfa7237772040e68711d2076951b99430989e256556bfcd
    actions: [set-consumers]
  - builtin: workloads
    actions: [set-memory-limit]
    disable: [memory-leak] # it needs Prometheus
  - builtin: networking
  - builtin: cert-manager
  - builtin: conditions
