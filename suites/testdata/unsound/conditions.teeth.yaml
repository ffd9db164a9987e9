# The verdicts are right, and the rest of each expectation is not.
apiVersion: teeth/v1
kind: Suite
name: conditions
policies:
  - ../objects/no-red.yaml
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: other}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
      validations:
        - expression: "false"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: other}
    spec: {policyName: other, validationActions: [Deny]}
cases:
  - {name: another policy, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied, by: other}
  - {name: another message, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied, message: green}
  - {name: another value, create: ../objects/configmap.yaml, expect: admitted, has: {data.colour: green}}
  - {name: a field too many, create: ../objects/configmap.yaml, expect: admitted, lacks: [data.colour]}
