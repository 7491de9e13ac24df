# Each file's documents. `HOSTILE` stands wherever any text is valid.
pack/pack.yaml:
  - apiVersion: celpack.dev/v1
    kind: Pack
    name: p
    version: 1.0.0
    description: HOSTILE
    requires: [a.example/v1]
    settings: {level: {type: string, default: HOSTILE}}
pack/rules.yaml:
  - kind: Detection
    name: found
    resource: {apiVersion: a.example/v1, kind: Widget}
    forEach: object.spec.parts
    key: item.name
    when: item.name != settings.level + '!'
    severity: warning
    reason: Found
    summary: HOSTILE
    advice: HOSTILE
    evidence: {text: item.name, list: '[item.name, item.name, item]'}
  - kind: Diagnosis
    name: cause
    explains: [found]
    when: 'true'
    cause: Cause
    summary: HOSTILE
    advice: HOSTILE
    culprit: "{'apiVersion': 'v1', 'kind': 'Node', 'name': item.name}"
    propose: {action: set, params: {part: item.name, size: '2'}}
  - kind: Action
    name: set
    description: HOSTILE
    resource: {apiVersion: a.example/v1, kind: Widget, plural: widgets}
    params:
      type: object
      properties: {part: {type: string, enum: [plain, HOSTILE]}, size: {type: integer}}
    patch:
      - setInteger: {path: 'spec.parts[name=$part].size', value: $size, min: 1, max: 9}
      - setEnum: {path: spec.mode, value: fast, values: [fast, slow], default: slow}
      - stampAnnotation: {path: 'metadata.annotations["a.example/at"]'}
  - {kind: Redaction, name: hidden, pattern: 'LIC-[0-9]', hides: [HOSTILE], keeps: [plain]}
  - {kind: Test, name: wrong, files: [fixtures/objects.yaml], expect: {findings: [{rule: found, name: HOSTILE, key: other}]}}
pack/more.yaml:
  - kind: Detection
    name: errs
    resource: {apiVersion: a.example/v1, kind: Widget}
    when: object.spec.notes[object.metadata.name + '!'] == ''
    severity: info
    reason: Errs
    summary: It errs.
  - kind: Detection
    name: waits
    resource: {apiVersion: a.example/v1, kind: Widget}
    when: 'true'
    for: 1h
    since: now
    severity: info
    reason: Waits
    summary: It waits.
  - kind: Detection
    name: asks
    resource: {apiVersion: a.example/v1, kind: Widget}
    with: {up: up}
    when: up.size() > 0
    severity: info
    reason: Asks
    summary: It asks.
  - {kind: Query, name: up, promql: {template: up}}
pack/fixtures/objects.yaml:
  - apiVersion: a.example/v1
    kind: Widget
    metadata:
      name: HOSTILE
      namespace: HOSTILE
      uid: HOSTILE
    spec: {parts: [{name: plain, size: 1}, {name: HOSTILE, size: 1}], notes: {HOSTILE: HOSTILE}}
celpack.yaml:
  - apiVersion: celpack.dev/v1
    kind: Config
    trust: [{name: HOSTILE, key: DEMO/acme.pub, packs: ['acme-*']}]
    packs:
      - {volume: DEMO/acme-queue, name: acme-queue, minVersion: 0.0.1}
      - builtin: storage
        disable: []
        grants: [logs]
        actions: [{name: grow-claim, namespaces: [shop], bounds: {max: 20Gi}}]
    exclude: {namespaces: [kube-system]}
    registries: [{host: 'localhost:5000', plainHttp: true}]
    execution: {exemptPaths: [{kind: PersistentVolumeClaim, path: 'metadata.labels["a"]'}]}
crd.yaml:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: HOSTILE}
    spec:
      group: a.example
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - name: v1
          schema:
            openAPIV3Schema:
              type: object
              description: HOSTILE
              properties:
                status:
                  type: object
                  properties: {phase: {type: string, enum: [HOSTILE, Failed, Ready]}, HOSTILE: {type: string}}
