# Two policies refuse the same request, and the server names either.
apiVersion: teeth/v1
kind: Suite
name: overlap
policies:
  - ../objects/no-red.yaml
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: only-blue}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - {expression: object.data.colour == 'blue', message: only blue}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: only-blue}
    spec: {policyName: only-blue, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: short}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - {expression: size(object.metadata.name) < 12, message: a long name}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: short}
    spec: {policyName: short, validationActions: [Warn]}
cases:
  - {name: blue, create: ../objects/configmap.yaml, expect: admitted}
  - {name: red, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
  - {name: green, create: ../objects/configmap.yaml, set: {data.colour: green}, expect: denied, by: only-blue}
  - {name: long, create: ../objects/configmap.yaml, set: {metadata.name: rather-a-long-name}, expect: warned, by: short, message: long name}
  - {name: no data, create: ../objects/configmap.yaml, unset: [data], expect: errored, by: only-blue}
