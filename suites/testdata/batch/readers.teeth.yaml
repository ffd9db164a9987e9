# A policy that reads the user, the namespace and parameters, through two bindings.
apiVersion: teeth/v1
kind: Suite
name: readers
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: readers}
    spec:
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
      matchConditions:
        - {name: not-root, expression: "request.userInfo.username != 'root'"}
      validations:
        - expression: object.data.colour != params.data.forbidden || 'admins' in request.userInfo.groups
        - expression: "!('frozen' in namespaceObject.metadata.labels) || size(object.data) < 2"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: strict}
    spec:
      policyName: readers
      validationActions: [Deny]
      paramRef: {name: strict, namespace: limits, parameterNotFoundAction: Deny}
      matchResources: {namespaceSelector: {matchLabels: {tier: prod}}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: lenient}
    spec: {policyName: readers, validationActions: [Warn], paramRef: {name: lenient, namespace: limits, parameterNotFoundAction: Allow}}
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: prod, labels: {tier: prod, frozen: "true"}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: strict, namespace: limits}, data: {forbidden: red}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: lenient, namespace: limits}, data: {forbidden: pink}}
cases:
  - {name: blue, create: ../objects/configmap.yaml, set: {metadata.namespace: prod}, expect: admitted}
  - {name: red, create: ../objects/configmap.yaml, set: {metadata.namespace: prod, data.colour: red}, expect: denied, by: strict}
  - {name: red elsewhere, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: admitted}
  - {name: pink, create: ../objects/configmap.yaml, set: {data.colour: pink}, expect: warned, by: lenient}
  - {name: by an administrator, create: ../objects/configmap.yaml, set: {data.colour: pink}, as: {user: ops, groups: [admins]}, expect: admitted}
  - {name: by root, create: ../objects/configmap.yaml, set: {data.colour: pink}, as: {user: root}, expect: admitted}
  - {name: frozen, create: ../objects/configmap.yaml, set: {metadata.namespace: prod, data.size: large}, expect: denied}
