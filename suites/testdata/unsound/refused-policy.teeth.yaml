# The server will not install the policy.
apiVersion: teeth/v1
kind: Suite
name: refused-policy
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: no-red}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - expression: object.data.colour !=
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: no-red}
    spec: {policyName: no-red, validationActions: [Deny]}
cases:
  - {name: red, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
