apiVersion: teeth/v1
kind: Suite
name: stop
policies:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: closed}
    spec:
      rules:
        - name: team
          match: {any: [{resources: {kinds: [Pod]}}]}
          validate: &team {failureAction: Enforce, pattern: {metadata: {labels: {team: "?*"}}}}
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: open}
    spec:
      webhookConfiguration: {failurePolicy: Ignore}
      rules:
        - {name: team, match: {any: [{resources: {kinds: [ConfigMap]}}]}, validate: *team}
cases:
  - {name: sound pod, create: ../pod.yaml, expect: admitted}
  - {name: bad pod, create: ../pod.yaml, unset: [metadata.labels.team], expect: denied}
  - {name: sound map, create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {team: red}}}, expect: admitted}
  - {name: bad map, create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}, expect: denied}
sabotage:
  - {name: the engine is down, stop: kyverno, flips: [sound pod, bad pod, bad map]}
