apiVersion: teeth/v1
kind: Suite
name: cel
policies:
  - apiVersion: policies.kyverno.io/v1
    kind: ValidatingPolicy
    metadata: {name: team}
    spec:
      matchConstraints: &pods {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}
      validations:
        - {expression: "'team' in object.metadata.labels", message: name a team}
        - {expression: "object.metadata.labels.team in resource.Get('v1', 'configmaps', 'default', 'teams').data", message: no such team}
  - apiVersion: policies.kyverno.io/v1
    kind: ValidatingPolicy
    metadata: {name: owner}
    spec:
      validationActions: [Audit]
      matchConstraints: *pods
      matchConditions: [{name: adopted, expression: "request.name != 'orphan'"}]
      validations: [{expression: "'owner' in object.metadata.?labels.orValue({})", message: name an owner}]
  - apiVersion: policies.kyverno.io/v1
    kind: NamespacedValidatingPolicy
    metadata: {name: tags, namespace: shop}
    spec:
      validationActions: [Warn]
      matchConstraints: *pods
      validations: [{expression: "!object.spec.containers.exists(c, c.image.endsWith(':latest'))", message: pin the tag}]
  - apiVersion: policies.kyverno.io/v1
    kind: PolicyException
    metadata: {name: legacy}
    spec:
      policyRefs: [{kind: ValidatingPolicy, name: team}]
      matchConditions: [{name: legacy, expression: "object.metadata.name == 'legacy'"}]
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: teams}, data: {red: ""}}
cases:
  - {name: sound, create: ../pod.yaml, expect: admitted}
  - {name: enforced, create: ../pod.yaml, unset: [metadata.labels.team], expect: denied, by: team, message: name a team}
  - {name: enforced on a controller, create: ../deployment.yaml, unset: [spec.template.metadata.labels.team], expect: denied, by: team}
  - {name: looked up, create: ../pod.yaml, set: {metadata.labels.team: blue}, expect: denied, by: team, message: no such team}
  - {name: a crash, create: ../pod.yaml, unset: [metadata.labels], expect: errored, by: team}
  - {name: audited, create: ../pod.yaml, unset: [metadata.labels.owner], expect: audited, by: owner, message: name an owner}
  - {name: warned, create: ../pod.yaml, set: {metadata.namespace: shop, "spec.containers[0].image": "shop:latest"}, expect: warned, by: tags}
  - {name: satisfied behind a denial, create: ../pod.yaml, unset: [metadata.labels.team], expect: satisfied, by: owner}
  - {name: condition, create: ../pod.yaml, set: {metadata.name: orphan}, unset: [metadata.labels.owner], expect: exempt, by: owner}
  - {name: excepted, create: ../pod.yaml, set: {metadata.name: legacy}, unset: [metadata.labels.team], expect: admitted}
