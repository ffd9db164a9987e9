# The policy quotes a secret in its message.
apiVersion: teeth/v1
kind: Suite
name: secret
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: echo}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
      validations:
        - expression: "false"
          messageExpression: "'refused ' + string(object.data.password)"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: echo}
    spec: {policyName: echo, validationActions: [Deny]}
cases:
  - name: quoted
    create: {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2-hunter2}}
    set: {stringData.pin: "90817263"}
    expect: admitted
