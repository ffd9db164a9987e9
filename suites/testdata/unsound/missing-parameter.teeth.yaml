# The policy fails closed, which is no denial.
apiVersion: teeth/v1
kind: Suite
name: missing-parameter
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: no-red}
    spec:
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - expression: object.data.colour != params.data.colour
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: no-red}
    spec: {policyName: no-red, validationActions: [Deny], paramRef: {name: absent, namespace: default, parameterNotFoundAction: Deny}}
cases:
  - {name: red, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
