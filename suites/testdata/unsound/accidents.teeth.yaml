# Each case is refused, and none by a decision of the policy under test.
apiVersion: teeth/v1
kind: Suite
name: accidents
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: owner}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - expression: object.metadata.name != 'crash' || object.data.absent == 'x'
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: owner}
    spec: {policyName: owner, validationActions: [Deny]}
setup: [../objects/no-red.yaml]
cases:
  - {name: by a policy in setup, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
  - {name: by the API's validation, create: ../objects/configmap.yaml, set: {metadata.name: Not_A_Name}, expect: denied}
  - {name: by a crash of the rule, create: ../objects/configmap.yaml, set: {metadata.name: crash}, expect: denied}
  - {name: by a kind that is not served, create: ../objects/configmap.yaml, set: {kind: ConfigMop}, expect: denied}
  - {name: by an object that cannot exist, update: {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}}, expect: denied}
