apiVersion: teeth/v1
kind: Suite
name: only-passes
policies:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: labels}
    spec:
      rules:
        - name: team
          match: &pods {any: [{resources: {kinds: [Pod]}}]}
          validate: {pattern: {metadata: {labels: {team: "?*"}}}}
        - name: owner
          match: *pods
          validate: {message: name an owner, pattern: {metadata: {labels: {owner: "?*"}}}}
cases:
  - {name: no team, create: ../pod.yaml, unset: [metadata.labels.team], expect: audited}
  - {name: an owner, create: ../pod.yaml, expect: satisfied, by: labels/owner}
