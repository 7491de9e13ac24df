apiVersion: example.celpack.dev/v1
kind: PackSet
metadata: {namespace: celpack, name: default}
spec:
  # trust:
  #   - name: platform
  #     key: |
  #       -----BEGIN PUBLIC KEY-----
  #       …
  packs:
    # - image: registry.example/packs/memory@sha256:…
    - builtin: workloads
      actions: [{name: set-memory-limit, bounds: {max: 2Gi}}]
  exclude: {namespaces: [kube-system, celpack]}
