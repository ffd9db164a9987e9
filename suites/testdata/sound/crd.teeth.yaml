# A transition rule on an optional field is not run when the field is removed.
apiVersion: teeth/v1
kind: Suite
name: crd
policies:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: volumes.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Volume, plural: volumes}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  required: [size]
                  x-kubernetes-validations:
                    - {rule: has(self.class) == has(oldSelf.class), message: class cannot be added or removed}
                  properties:
                    size: {type: integer, minimum: 1}
                    class:
                      type: string
                      enum: [fast, slow]
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: class is immutable}
cases:
  - {name: grown, update: ../objects/volume.yaml, set: {spec.size: 6}, expect: admitted}
  - {name: class changed, update: ../objects/volume.yaml, set: {spec.class: slow}, expect: denied, message: immutable}
  - {name: class removed, update: ../objects/volume.yaml, unset: [spec.class], expect: denied}
  - {name: empty, create: ../objects/volume.yaml, set: {spec.size: 0}, expect: denied}
  - {name: no size, create: ../objects/volume.yaml, unset: [spec.size], expect: denied}
  - {name: unknown class, create: ../objects/volume.yaml, set: {spec.class: tape}, expect: denied}
  - {name: misspelt, create: ../objects/volume.yaml, set: {spec.sise: 1}, expect: invalid}
sabotage:
  - name: only the field's own rule
    edit: CustomResourceDefinition/volumes.example.com
    unset: ["spec.versions[0].schema.openAPIV3Schema.properties.spec.x-kubernetes-validations"]
    flips: [class removed]
