# No binding names the policy.
apiVersion: teeth/v1
kind: Suite
name: unbound
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: no-red}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - expression: object.data.colour != 'red'
cases:
  - {name: red, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
