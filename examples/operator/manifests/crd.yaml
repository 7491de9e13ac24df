apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: packsets.example.celpack.dev
spec:
  group: example.celpack.dev
  scope: Namespaced
  names: {kind: PackSet, plural: packsets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: boolean, jsonPath: .status.ready}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations:
            - {rule: self.metadata.name == 'default', message: the operator reads only the PackSet named default}
          properties:
            spec:
              description: Part of a celpack config. The operator checks the entries, and reports in the status.
              type: object
              properties:
                trust: &entries
                  type: array
                  maxItems: 64
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                packs: *entries
                registries: *entries
                revoked: {type: array, items: {type: string}}
                exclude: {type: object, x-kubernetes-preserve-unknown-fields: true}
                execution: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                ready: {type: boolean}
                packs: *entries
                errors: {type: array, items: {type: string}}
