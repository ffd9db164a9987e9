apiVersion: teeth/v1
kind: Suite
name: gatekeeper-actions
policies:
  - replicas.yaml
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: ReplicaLimit, metadata: {name: hard},
     spec: {parameters: {most: 9}, match: {namespaceSelector: {matchLabels: {tier: shared}}}}}
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: ReplicaLimit, metadata: {name: soft}, spec: {enforcementAction: warn, parameters: {most: 6}}}
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: ReplicaLimit, metadata: {name: trial}, spec: {enforcementAction: dryrun, parameters: {most: 3}}}
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {tier: shared}}}
cases:
  - {name: few, create: ../objects/deployment.yaml, set: {spec.replicas: 3}, expect: admitted}
  - {name: some, create: ../objects/deployment.yaml, set: {spec.replicas: 4}, expect: audited, by: trial}
  - {name: many, create: ../objects/deployment.yaml, set: {spec.replicas: 7}, expect: warned, by: soft}
  - {name: too many, create: ../objects/deployment.yaml, set: {spec.replicas: 10}, expect: denied, by: ReplicaLimit/hard, message: "9 replicas,\n\tplease$"}
  - {name: all three, create: ../objects/deployment.yaml, set: {spec.replicas: 10}, expect: violated, by: replicalimit, violations: [{count: 3}]}
  - {name: scaled up, update: ../objects/deployment.yaml, subresource: scale, set: {spec.replicas: 10}, expect: denied}
  - name: in a namespace of its own
    create: ../objects/deployment.yaml
    set: {spec.replicas: 10, metadata.namespace: own}
    expect: spared
    by: hard
sabotage:
  - name: stopped, it fails open
    stop: gatekeeper
    flips: [some, many, too many, all three, scaled up]
