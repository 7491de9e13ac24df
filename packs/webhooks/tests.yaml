kind: Test
name: webhooks-that-cannot-be-called
files: [fixtures/webhooks.yaml]
expect:
  findings:
    - {rule: unreachable, name: uninstalled}
    - {rule: unreachable, name: wrong-port}
    - {rule: bypassed, name: optional}
  diagnoses:
    - {rule: service-missing, name: uninstalled, culprit: gone}
    - {rule: port-missing, name: wrong-port}
    - {rule: no-ready-pod, name: optional, culprit: down}
