# The binding selects other namespaces.
apiVersion: teeth/v1
kind: Suite
name: wrong-namespace
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: no-red}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - expression: object.data.colour != 'red'
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: no-red}
    spec: {policyName: no-red, validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {tier: prod}}}}
cases:
  - {name: red, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
