apiVersion: teeth/v1
kind: Suite
name: existing
policies:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: labels}
    spec:
      rules:
        - name: team
          match: {any: [{resources: {kinds: [ConfigMap]}}]}
          validate: {failureAction: Enforce, pattern: {metadata: {labels: {team: "?*"}}}}
cases:
  - {name: recorded, audit: {apiVersion: v1, kind: ConfigMap, metadata: {name: old}}, expect: audited, by: labels/team}
  - {name: clean, audit: {apiVersion: v1, kind: ConfigMap, metadata: {name: tidy, labels: {team: red}}}, expect: satisfied, by: labels/team}
  - {name: out of scope, audit: ../pod.yaml, expect: admitted}
sabotage:
  - {name: no scans, edit: ClusterPolicy/labels, set: {spec.background: false}, flips: [recorded, clean]}
