apiVersion: teeth/v1
kind: Suite
name: kyverno-batch
policies: [policies.yaml]
cases:
  - {name: sound, create: ../pod.yaml, expect: admitted}
  - {name: another team, create: ../pod.yaml, set: {metadata.labels.team: green}, expect: denied, by: pods/hardened}
  - {name: in the lab, create: ../pod.yaml, set: {metadata.namespace: lab, spec.hostPID: true}, expect: admitted}
  - {name: relabelled, update: ../pod.yaml, set: {metadata.labels.team: green}, expect: denied}
  - {name: latest, create: ../deployment.yaml, set: {"spec.template.spec.containers[0].image": "shop:latest"}, expect: audited, by: pods/tags}
  - {name: alone, create: ../deployment.yaml, set: {spec.replicas: 1}, expect: denied, by: replicas}
  - {name: invalid, create: ../pod.yaml, unset: [spec.containers], expect: invalid}
