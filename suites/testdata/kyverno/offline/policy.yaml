apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: pods}
spec:
  rules:
    - name: team
      match: {any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {guarded: "true"}}}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
    - name: scratch
      match: {any: [{resources: {kinds: [Pod]}}]}
      mutate: {patchStrategicMerge: {spec: {volumes: [{name: scratch, emptyDir: {}}]}}}
