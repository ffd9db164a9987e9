# A mutation that satisfies a validation, and another that fails without its guard.
apiVersion: teeth/v1
kind: Suite
name: interplay
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: paint}
    spec:
      reinvocationPolicy: Never
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
      matchConditions:
        - {name: unpainted, expression: "!has(object.data) || !has(object.data.colour)"}
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{data: {'colour': request.userInfo.username == 'teeth' ? 'blue' : 'red'}}"}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: paint}
    spec: {policyName: paint}
  - ../objects/no-red.yaml
cases:
  - {name: painted, create: ../objects/configmap.yaml, unset: [data], expect: admitted, has: {data.colour: blue}}
  - {name: painted red, create: ../objects/configmap.yaml, unset: [data], as: {user: dev}, expect: denied, by: no-red}
  - {name: left alone, create: ../objects/configmap.yaml, set: {data.colour: green}, expect: admitted, has: {data.colour: green}}
