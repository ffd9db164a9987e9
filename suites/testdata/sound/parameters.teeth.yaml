# The server's informer for a built-in kind of parameter stops with the last binding that reads it.
apiVersion: teeth/v1
kind: Suite
name: parameters
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: colours}
    spec:
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
      validations:
        - expression: object.metadata.name != params.data.forbidden
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: colours}
    spec: {policyName: colours, validationActions: [Deny], paramRef: {selector: {matchLabels: {role: limits}}, namespace: default, parameterNotFoundAction: Deny}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: limits, labels: {role: limits}}, data: {forbidden: red}}
cases:
  - {name: red, create: {apiVersion: v1, kind: Secret, metadata: {name: red}}, expect: denied}
  - {name: green, create: {apiVersion: v1, kind: Secret, metadata: {name: green}}, expect: admitted}
sabotage:
  - {name: binding removed, delete: ValidatingAdmissionPolicyBinding/colours, flips: [red]}
  - {name: parameter changed once the binding is back, edit: ConfigMap/limits, set: {data.forbidden: green}, flips: [red, green]}
  - {name: parameter removed, delete: ConfigMap/limits, flips: [red, green]}
