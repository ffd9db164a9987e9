# No case is refused by the second rule, and the sabotages do not do what they say.
apiVersion: teeth/v1
kind: Suite
name: toothless
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: no-red}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - expression: object.data.colour != 'red'
        - {expression: object.data.colour != 'pink', message: no pink}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: no-red}
    spec: {policyName: no-red, validationActions: [Deny]}
cases:
  - {name: red, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
  - {name: blue, create: ../objects/configmap.yaml, expect: admitted}
sabotage:
  - {name: flips nothing, edit: ValidatingAdmissionPolicy/no-red, unset: ["spec.validations[1]"], flips: [red]}
  - {name: flips too much, edit: ValidatingAdmissionPolicy/no-red, set: {"spec.validations[0].expression": "object.data.colour == 'red'"}, flips: [red]}
  - {name: installs, edit: ValidatingAdmissionPolicy/no-red, set: {spec.failurePolicy: Ignore}, expect: refused}
