apiVersion: teeth/v1
kind: Suite
name: generate
policies:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: fence}
    spec:
      rules:
        - name: deny-all
          match: {any: [{resources: {kinds: [Namespace], selector: {matchLabels: {tenant: "?*"}}}}]}
          generate:
            apiVersion: networking.k8s.io/v1
            kind: NetworkPolicy
            name: deny-all
            namespace: "{{ request.object.metadata.name }}"
            synchronize: true
            data: {spec: {podSelector: {}, policyTypes: [Ingress, Egress]}}
  - apiVersion: policies.kyverno.io/v1
    kind: GeneratingPolicy
    metadata: {name: notes}
    spec:
      evaluation: {synchronize: {enabled: true}}
      matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}]}
      matchConditions: [{name: replicated, expression: object.spec.replicas > 2}]
      generate:
        - expression: >-
            generator.Apply(object.metadata.namespace, [{'apiVersion': dyn('v1'), 'kind': dyn('ConfigMap'),
            'metadata': dyn({'name': object.metadata.name}), 'data': dyn({'replicas': string(object.spec.replicas)})}])
cases:
  - name: appears and returns
    create: {apiVersion: v1, kind: Namespace, metadata: {name: red, labels: {tenant: red}}}
    expect: admitted
    generates: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny-all, namespace: red}, spec: {policyTypes: [Ingress, Egress]}}
    withholds: {apiVersion: v1, kind: ConfigMap}
    restores: true
  - {name: nothing, create: {apiVersion: v1, kind: Namespace, metadata: {name: red}}, expect: admitted, generates: []}
  - name: by CEL on an update
    update: ../deployment.yaml
    set: {spec.replicas: 3}
    expect: admitted
    generates: {apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {replicas: "3"}}
    restores: true
  - {name: nothing by CEL, update: ../deployment.yaml, set: {spec.paused: true}, expect: admitted, withholds: {apiVersion: v1, kind: ConfigMap}}
sabotage:
  - {name: not kept in step, edit: ClusterPolicy/fence, set: {"spec.rules[0].generate.synchronize": false}, flips: [appears and returns]}
  - {name: for every namespace, edit: ClusterPolicy/fence, unset: ["spec.rules[0].match.any[0].resources.selector"], flips: [nothing]}
  - {name: for every size, edit: GeneratingPolicy/notes, unset: [spec.matchConditions, spec.evaluation], flips: [by CEL on an update, nothing by CEL]}
