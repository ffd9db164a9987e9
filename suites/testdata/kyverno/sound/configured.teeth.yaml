apiVersion: teeth/v1
kind: Suite
name: configured
policies:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: maps}
    spec:
      background: false
      rules:
        - name: twin
          match: {any: [{resources: {kinds: [ConfigMap], namespaceSelector: {matchLabels: {guarded: "true"}}}}]}
          exclude: {any: [{clusterRoles: [view]}]}
          context: [{name: taken, globalReference: {name: accounts, jmesPath: "[].metadata.name"}}]
          validate:
            failureAction: Enforce
            deny: {conditions: {all: [{key: "{{ request.name }}", operator: AnyIn, value: "{{ taken }}"}]}}
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: kyverno, namespace: kyverno}, data: {resourceFilters: "[*/*,kyverno,*] [*/*,shop,*]"}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: kube-public, labels: {guarded: "true"}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {guarded: "true"}}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: shop}}
  - {apiVersion: kyverno.io/v2, kind: GlobalContextEntry, metadata: {name: accounts}, spec: {kubernetesResource: {version: v1, resource: serviceaccounts}}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: viewer}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
    subjects: [{kind: User, name: viewer}]
cases:
  - {name: no longer exempt, create: &twin {apiVersion: v1, kind: ConfigMap, metadata: {name: robot, namespace: kube-public}}, expect: denied}
  - {name: another name, create: *twin, set: {metadata.name: other}, expect: satisfied, by: maps/twin}
  - {name: newly exempt, create: *twin, set: {metadata.namespace: shop}, expect: admitted}
  - {name: by role, create: *twin, as: {user: viewer}, expect: admitted}
