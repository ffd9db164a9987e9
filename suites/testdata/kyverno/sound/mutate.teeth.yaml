apiVersion: teeth/v1
kind: Suite
name: mutate
policies:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: defaults}
    spec:
      rules:
        - name: team
          match: {any: [{resources: {kinds: [Pod]}}]}
          mutate: {patchStrategicMerge: {metadata: {labels: {+(team): grey}}}}
        - name: broken
          match: {any: [{resources: {kinds: [ConfigMap]}}]}
          mutate: {patchStrategicMerge: {data: {copy: "{{ request.object.data.absent }}"}}}
  - apiVersion: policies.kyverno.io/v1
    kind: MutatingPolicy
    metadata: {name: quiet}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}
      mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{spec: Object.spec{enableServiceLinks: false}}"}}]
cases:
  - {name: added, create: ../pod.yaml, unset: [metadata.labels.team], expect: satisfied, by: defaults/team, has: {metadata.labels.team: grey}}
  - {name: kept, create: ../pod.yaml, expect: exempt, by: defaults/team, has: {metadata.labels.team: red}}
  - {name: by CEL, create: ../pod.yaml, expect: satisfied, by: quiet, has: {spec.enableServiceLinks: false}}
  - {name: a crash, create: {apiVersion: v1, kind: ConfigMap, metadata: {name: empty}}, expect: errored, by: defaults/broken}
