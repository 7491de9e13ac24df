apiVersion: celpack.dev/v1
kind: Config
packs:
  - builtin: caches   # the operator's own, from packs/
    actions: [{name: set-memory, approval: required}]
