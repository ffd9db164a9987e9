# Deletes, status updates and the requesting user.
apiVersion: teeth/v1
kind: Suite
name: verbs
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: keep}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [configmaps]}]
      validations:
        - expression: "'admins' in request.userInfo.groups"
          messageExpression: request.userInfo.username + ' may not delete ' + oldObject.metadata.name
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: keep}
    spec: {policyName: keep, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: status}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments/status]}]
      validations:
        - expression: object.status.?replicas.orValue(0) < 10
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: status}
    spec: {policyName: status, validationActions: [Deny]}
cases:
  - {name: a developer deletes, delete: ../objects/configmap.yaml, as: {user: dev}, expect: denied, by: keep, message: ^dev may not delete settings$}
  - {name: an administrator deletes, delete: ../objects/configmap.yaml, as: {user: root, groups: [admins]}, expect: admitted}
  - {name: a developer reads, get: ../objects/configmap.yaml, as: {user: dev}, expect: admitted, has: {data.colour: blue}}
  - {name: creating what exists, create: ../objects/configmap.yaml, expect: admitted}
  - {name: a large status, update: ../objects/deployment.yaml, subresource: status, set: {status.replicas: 10}, expect: denied, by: status}
  - {name: a small status, update: ../objects/deployment.yaml, subresource: status, set: {status.replicas: 9}, expect: admitted}
