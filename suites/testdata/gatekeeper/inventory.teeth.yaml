apiVersion: teeth/v1
kind: Suite
name: gatekeeper-inventory
policies:
  - apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: uniqueowner}
    spec:
      crd: {spec: {names: {kind: UniqueOwner}}}
      targets:
        - target: admission.k8s.gatekeeper.sh
          code:
            - engine: Rego
              source:
                version: v1
                rego: |
                  package uniqueowner

                  violation contains {"msg": sprintf("%v has that owner", [name])} if {
                    some name, other in data.inventory.namespace[_].v1.ConfigMap
                    other.data.owner == input.review.object.data.owner
                  }
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: UniqueOwner, metadata: {name: owners}}
  - apiVersion: config.gatekeeper.sh/v1alpha1
    kind: Config
    metadata: {name: config, namespace: gatekeeper-system}
    spec:
      sync: {syncOnly: [{group: "", version: v1, kind: ConfigMap}, {group: extensions, version: v1beta1, kind: Ingress}]}
      match: [{excludedNamespaces: ["scratch-*"], processes: [sync]}]
cases:
  - name: a second of the same owner
    given:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: first}, data: {owner: ann}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: draft, namespace: scratch-1}, data: {owner: ann}}
    create: &second {apiVersion: v1, kind: ConfigMap, metadata: {name: second}, data: {owner: ann}}
    expect: denied
    violations: [{message: first}, {message: draft, count: 0}]
  - {name: the only one, create: *second, expect: admitted}
