kind: Test
name: each-fault-of-a-node
files: [fixtures/nodes.yaml]
expect:
  findings:
    - {rule: not-ready, name: silent}
    - {rule: not-ready, name: no-cni}
    - {rule: not-ready, name: no-runtime}
    - {rule: pressure, name: full, key: DiskPressure}
    - {rule: problem, name: full, key: ReadonlyFilesystem}
    - {rule: cordoned, name: cordoned}
  pending:
    - {rule: not-ready, name: joining}
  diagnoses:
    - {rule: kubelet-silent, name: silent}
    - {rule: network-plugin-down, name: no-cni}
    - {rule: runtime-down, name: no-runtime}
