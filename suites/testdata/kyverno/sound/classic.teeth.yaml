apiVersion: teeth/v1
kind: Suite
name: classic
policies:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: labels}
    spec:
      rules:
        - name: team
          match: &pods {any: [{resources: {kinds: [Pod]}}]}
          validate: {failureAction: Enforce, message: name a team, pattern: {metadata: {labels: {team: "?*"}}}}
        - name: owner
          match: *pods
          preconditions: {all: [{key: "{{ request.object.metadata.name }}", operator: NotEquals, value: orphan}]}
          validate: {failureAction: Audit, message: name an owner, pattern: {metadata: {labels: {owner: "?*"}}}}
  - apiVersion: kyverno.io/v1
    kind: Policy
    metadata: {name: tags, namespace: shop}
    spec:
      emitWarning: true
      rules:
        - name: latest
          match: *pods
          validate: {failureAction: Audit, message: pin the tag, pattern: {spec: {containers: [{image: "!*:latest"}]}}}
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: lookups}
    spec:
      background: false
      rules:
        - name: limit
          match: {any: [{resources: {kinds: [Deployment/scale]}}]}
          context: [{name: limits, configMap: {name: limits, namespace: "{{ request.namespace }}"}}]
          validate:
            failureAction: Enforce
            message: too many
            deny: {conditions: {all: [{key: "{{ request.object.spec.replicas }}", operator: GreaterThan, value: "{{ to_number(limits.data.most) }}"}]}}
        - name: in-use
          match: {any: [{resources: {kinds: [ConfigMap], operations: [DELETE]}}]}
          context: [{name: users, apiCall: {urlPath: "/apis/apps/v1/namespaces/{{ request.namespace }}/deployments", jmesPath: "items | length(@)"}}]
          validate:
            failureAction: Enforce
            message: it is in use
            deny: {conditions: {all: [{key: "{{ users }}", operator: GreaterThan, value: 0}]}}
  - apiVersion: kyverno.io/v2
    kind: PolicyException
    metadata: {name: legacy}
    spec:
      exceptions: [{policyName: labels, ruleNames: [team]}]
      match: {any: [{resources: {kinds: [Pod], names: [legacy]}}]}
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: limits}, data: {most: "3"}}
cases:
  - {name: sound, create: ../pod.yaml, expect: admitted}
  - {name: enforced, create: ../pod.yaml, unset: [metadata.labels.team], expect: denied, by: labels/team, message: name a team}
  - {name: enforced on a controller, create: ../deployment.yaml, unset: [spec.template.metadata.labels.team], expect: denied, by: labels/team}
  - {name: audited, create: ../pod.yaml, unset: [metadata.labels.owner], expect: audited, by: labels/owner, message: name an owner}
  - {name: warned, create: ../pod.yaml, set: {metadata.namespace: shop, "spec.containers[0].image": "shop:latest"}, expect: warned, by: tags/latest}
  - {name: elsewhere, create: ../pod.yaml, set: {"spec.containers[0].image": "shop:latest"}, expect: exempt, by: tags}
  - {name: violated behind a denial, create: ../pod.yaml, unset: [metadata.labels], expect: violated, by: labels/owner}
  - {name: satisfied behind a denial, create: ../pod.yaml, unset: [metadata.labels.team], expect: satisfied, by: labels/owner}
  - {name: precondition, create: ../pod.yaml, set: {metadata.name: orphan}, unset: [metadata.labels.owner], expect: exempt, by: labels/owner}
  - {name: excepted, create: ../pod.yaml, set: {metadata.name: legacy}, unset: [metadata.labels.team], expect: admitted}
  - {name: within the limit, update: ../deployment.yaml, subresource: scale, set: {spec.replicas: 3}, expect: admitted}
  - {name: past the limit, update: ../deployment.yaml, subresource: scale, set: {spec.replicas: 4}, expect: denied, by: lookups/limit}
  - name: no limit to look up
    update:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: bare, namespace: shop}
      spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: "app:1"}]}}}
    subresource: scale
    set: {spec.replicas: 2}
    expect: errored
    by: lookups/limit
  - {name: deletion, delete: {apiVersion: v1, kind: ConfigMap, metadata: {name: limits}}, expect: denied, by: lookups/in-use, message: in use}
  - name: an old violation
    update: {apiVersion: v1, kind: Pod, metadata: {name: old, labels: {owner: ada}}, spec: {containers: [{name: app, image: "app:1"}]}}
    set: {metadata.labels.touched: "true"}
    expect: exempt
    by: labels/team
