# With RBAC under test, users have only the rights that the suite gives them.
apiVersion: teeth/v1
kind: Suite
name: rbac
policies:
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: reader}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
    subjects: [{kind: Group, name: operators}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: viewer}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
    subjects: [{kind: User, name: dev}]
cases:
  - name: an operator reads the secret
    get: &secret {apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: swordfish-4711}}
    as: {user: sam, groups: [operators]}
    expect: admitted
  - {name: a viewer does not, get: *secret, as: {user: dev}, expect: denied, by: RBAC}
  - {name: a viewer reads settings, get: ../objects/configmap.yaml, as: {user: dev}, expect: admitted}
