kind: Test
name: empty-large-and-unused
files: [fixtures/configmaps.yaml]
settings: {largeAt: 10}
expect:
  findings:
    - {rule: empty, name: mounted}
    - {rule: nearly-too-large, name: projected}
    - {rule: unused, name: forgotten}
