apiVersion: teeth/v1
kind: Suite
name: faults
policies:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: faults}
    spec:
      rules:
        - name: kind
          match: {any: [{resources: {kinds: [StatefulSet]}}]}
          validate: {failureAction: Enforce, deny: {}}
        - name: audit
          match: {any: [{resources: {kinds: [Secret]}}]}
          validate: {deny: {}}
        - name: crash
          match: {any: [{resources: {kinds: [ConfigMap]}}]}
          validate: {failureAction: Enforce, deny: {conditions: {all: [{key: "{{ request.object.data.absent }}", operator: Equals, value: x}]}}}
        - name: outside
          match: {any: [{resources: {kinds: [ServiceAccount]}}]}
          context: [{name: answer, apiCall: {service: {url: "https://outside.invalid/allowed"}, default: false}}]
          validate: {failureAction: Enforce, deny: {conditions: {all: [{key: "{{ answer }}", operator: Equals, value: false}]}}}
  - apiVersion: policies.kyverno.io/v1
    kind: ValidatingPolicy
    metadata: {name: group}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [deployments], operations: [CREATE]}]}
      validations: [{expression: "false"}]
  - apiVersion: policies.kyverno.io/v1
    kind: ValidatingPolicy
    metadata: {name: condition}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [limitranges], operations: [CREATE]}]}
      matchConditions: [{name: labelled, expression: "object.metadata.labels.team == 'red'"}]
      validations: [{expression: "false"}]
cases:
  - {name: a crash in the API server, create: {apiVersion: v1, kind: LimitRange, metadata: {name: a}}, expect: denied}
  - {name: wrong kind, create: ../deployment.yaml, expect: denied, by: faults/kind}
  - {name: wrong group, create: ../deployment.yaml, expect: denied, by: group}
  - {name: audit only, create: &secret {apiVersion: v1, kind: Secret, metadata: {name: a}}, expect: denied, by: faults/audit}
  - {name: recorded is not admitted, create: *secret, expect: admitted}
  - {name: another rule, create: *secret, expect: audited, by: faults/kind}
  - {name: exempt namespace, create: *secret, set: {metadata.namespace: kube-system}, expect: audited, by: faults/audit}
  - {name: a crash is no denial, create: &map {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}, expect: denied}
  - {name: a crash is no violation, create: *map, expect: violated, by: faults/crash}
  - {name: a miss is no pass, create: ../pod.yaml, expect: satisfied, by: faults/kind}
  - {name: nothing is generated, create: ../pod.yaml, expect: admitted, generates: {apiVersion: v1, kind: ConfigMap}}
  - {name: outside, create: {apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}, expect: denied}
