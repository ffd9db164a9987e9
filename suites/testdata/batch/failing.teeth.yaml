# Mutants that fail to evaluate, open and closed, and one that does not compile.
apiVersion: teeth/v1
kind: Suite
name: failing
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: closed}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      matchConditions:
        - {name: not-skipped, expression: "!has(object.metadata.labels) || !has(object.metadata.labels.skip)"}
      variables:
        - {name: count, expression: "has(object.data) && has(object.data.count) ? int(object.data.count) : 0"}
      validations:
        - {expression: variables.count <= 3, messageExpression: "'too many: ' + string(variables.count)"}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: closed}
    spec: {policyName: closed, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: open}
    spec:
      failurePolicy: Ignore
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - expression: "has(object.data.shade) ? object.data.shade != 'dark' : object.data.colour != 'black'"
        - expression: "dyn(object.metadata.name != 'bad') && true"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: open}
    spec: {policyName: open, validationActions: [Deny]}
cases:
  - {name: plain, create: ../objects/configmap.yaml, expect: admitted}
  - {name: no data, create: ../objects/configmap.yaml, unset: [data], expect: admitted}
  - {name: too many, create: ../objects/configmap.yaml, set: {data.count: "4"}, expect: denied, message: "too many: 4"}
  - {name: no number, create: ../objects/configmap.yaml, set: {data.count: some}, expect: errored, by: closed}
  - {name: skipped, create: ../objects/configmap.yaml, set: {data.count: "4", metadata.labels.skip: "true"}, expect: admitted}
  - {name: black, create: ../objects/configmap.yaml, set: {data.colour: black}, expect: denied, by: open}
  - {name: bad, create: ../objects/configmap.yaml, set: {metadata.name: bad}, expect: denied, by: open}
