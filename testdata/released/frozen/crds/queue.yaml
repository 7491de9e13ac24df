apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.acme.example}
spec:
  group: acme.example
  names: {kind: Queue, plural: queues}
  scope: Namespaced
  versions:
    - name: v1
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                consumers: {type: integer}
                memory: {type: string}
                paused: {type: boolean}
                mode: {type: string}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
