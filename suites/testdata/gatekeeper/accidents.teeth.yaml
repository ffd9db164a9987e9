apiVersion: teeth/v1
kind: Suite
name: gatekeeper-accidents
policies:
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: ReplicaLimit, metadata: {name: wrong-group},
     spec: {parameters: {most: 1}, match: {kinds: [{apiGroups: [""], kinds: [Deployment]}]}}}
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: ReplicaLimit, metadata: {name: trial}, spec: {enforcementAction: dryrun, parameters: {most: 3}}}
setup:
  - replicas.yaml
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: ReplicaLimit, metadata: {name: bystander}, spec: {parameters: {most: 9}}}
cases:
  - {name: wrong group, create: ../objects/deployment.yaml, set: {spec.replicas: 2}, expect: denied, by: wrong-group}
  - {name: only a dry run, create: ../objects/deployment.yaml, set: {spec.replicas: 4}, expect: denied, by: trial}
  - {name: refused by a bystander, create: ../objects/deployment.yaml, set: {spec.replicas: 10}, expect: denied}
  - {name: miscounted, create: ../objects/deployment.yaml, set: {spec.replicas: 4}, expect: audited, violations: [{count: 2}]}
