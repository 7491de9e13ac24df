apiVersion: celpack.dev/v1
kind: Config
packs: [{builtin: workloads}]
