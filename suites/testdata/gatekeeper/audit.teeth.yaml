apiVersion: teeth/v1
kind: Suite
name: gatekeeper-audit
policies:
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: ReplicaLimit
    metadata: {name: hard}
    spec: {parameters: {most: 9}, match: {kinds: [{apiGroups: [""], kinds: [ReplicationController]}]}}
setup: [replicas.yaml]
cases:
  - name: what was there before the rule is found
    audit: &large
      apiVersion: v1
      kind: ReplicationController
      metadata: {name: large}
      spec: {replicas: 10, template: &pod {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}
    expect: audited
    by: hard
    message: at most 9
  - {name: it stays, get: *large, expect: admitted}
  - name: what keeps the rule is not
    audit: {apiVersion: v1, kind: ReplicationController, metadata: {name: small}, spec: {replicas: 9, template: *pod}}
    expect: admitted
