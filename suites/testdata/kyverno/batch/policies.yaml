apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: pods}
spec:
  rules:
    - name: hardened
      match: {any: [{resources: {kinds: [Pod], operations: [CREATE, UPDATE]}}]}
      exclude: {any: [{resources: {namespaces: [lab]}}]}
      validate:
        failureAction: Enforce
        pattern:
          metadata: {labels: {team: red | blue}}
          spec: {=(hostPID): false}
    - name: tags
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        failureAction: Audit
        foreach:
          - list: request.object.spec.[initContainers, containers][]
            deny: {conditions: {any: [{key: "{{ element.image }}", operator: AnyIn, value: ["*:latest", "*:dev"]}]}}
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: replicas}
spec:
  validationActions: [Deny]
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}]}
  validations: [{expression: object.spec.replicas >= 2, message: two at least}]
