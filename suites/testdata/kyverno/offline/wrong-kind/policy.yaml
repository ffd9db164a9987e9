apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: replicas}
spec:
  rules:
    - name: three
      match: {any: [{resources: {kinds: [StatefulSet]}}]}
      validate: {failureAction: Enforce, pattern: {spec: {replicas: ">=3"}}}
