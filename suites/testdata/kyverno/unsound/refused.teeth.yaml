apiVersion: teeth/v1
kind: Suite
name: refused
policies:
  - apiVersion: policies.kyverno.io/v1
    kind: ValidatingPolicy
    metadata: {name: typo}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}
      validations: [{expression: "objet.spec.hostPID"}]
cases:
  - {name: sound, create: ../pod.yaml, expect: admitted}
