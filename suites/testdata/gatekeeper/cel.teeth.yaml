apiVersion: teeth/v1
kind: Suite
name: gatekeeper-cel
policies:
  - apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: costcentre}
    spec:
      crd: {spec: {names: {kind: CostCentre}}}
      targets:
        - target: admission.k8s.gatekeeper.sh
          code:
            - engine: K8sNativeValidation
              source:
                validations:
                  - {expression: "object.metadata.labels.centre.startsWith('cc-')", message: name a cost centre}
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: CostCentre
    metadata: {name: pods}
    spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}
  - apiVersion: mutations.gatekeeper.sh/v1
    kind: Assign
    metadata: {name: always-pull}
    spec:
      applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]
      location: "spec.containers[name: *].imagePullPolicy"
      parameters: {assign: {value: Never}}
  - apiVersion: expansion.gatekeeper.sh/v1beta1
    kind: ExpansionTemplate
    metadata: {name: deployments}
    spec:
      applyTo: [{groups: [apps], versions: [v1], kinds: [Deployment]}]
      templateSource: spec.template
      generatedGVK: {group: "", version: v1, kind: Pod}
cases:
  - name: a cost centre
    create: ../objects/pod.yaml
    set: {metadata.labels.centre: cc-7}
    expect: admitted
    has: {"spec.containers[0].imagePullPolicy": Never}
  - {name: another word, create: ../objects/pod.yaml, set: {metadata.labels.centre: none}, expect: denied, by: costcentre, message: cost centre}
  - {name: a crash is no decision, create: ../objects/pod.yaml, set: {metadata.labels: {a: b}}, expect: errored}
  - {name: a workload's Pod, create: ../objects/deployment.yaml, set: {spec.template.metadata.labels.centre: none}, expect: denied, by: pods}
sabotage:
  - name: CEL that does not compile
    edit: ConstraintTemplate/costcentre
    set: {"spec.targets[0].code[0].source.validations[0].expression": "object.("}
    expect: refused
  - name: an action that does not exist
    edit: CostCentre/pods
    set: {spec.enforcementAction: block}
    expect: refused
  - name: a location that does not parse
    edit: Assign/always-pull
    set: {spec.location: "spec.containers["}
    expect: refused
