# A rule that reads only `containers` misses a privileged init or ephemeral container.
apiVersion: teeth/v1
kind: Suite
name: containers
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: unprivileged}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/ephemeralcontainers]}]
      validations:
        - expression: object.spec.containers.all(c, !c.?securityContext.?privileged.orValue(false))
        - expression: object.spec.?initContainers.orValue([]).all(c, !c.?securityContext.?privileged.orValue(false))
        - expression: object.spec.?ephemeralContainers.orValue([]).all(c, !c.?securityContext.?privileged.orValue(false))
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: unprivileged}
    spec: {policyName: unprivileged, validationActions: [Deny]}
cases:
  - {name: plain, create: ../objects/pod.yaml, expect: admitted}
  - name: privileged container
    create: ../objects/pod.yaml
    set: {"spec.containers[name=app].securityContext.privileged": true}
    expect: denied
  - name: privileged init container
    create: ../objects/pod.yaml
    set:
      spec.initContainers[0]: {name: init, image: "init:1", securityContext: {privileged: true}}
    expect: denied
  - name: privileged ephemeral container
    update: ../objects/pod.yaml
    subresource: ephemeralcontainers
    set:
      spec.ephemeralContainers[0]: {name: debug, image: "debug:1", securityContext: {privileged: true}}
    expect: denied
  - name: misspelt field
    create: ../objects/pod.yaml
    set: {spec.hostNetwerk: true}
    expect: invalid
    message: hostNetwerk
sabotage:
  - name: only containers are checked
    edit: ValidatingAdmissionPolicy/unprivileged
    unset: ["spec.validations[2]", "spec.validations[1]"]
    flips: [privileged init container, privileged ephemeral container]
  - name: a control
    edit: ValidatingAdmissionPolicy/unprivileged
    set: {metadata.labels.note: harmless}
    flips: []
  - name: does not compile
    edit: ValidatingAdmissionPolicy/unprivileged
    set: {"spec.validations[0].expression": "object.spec.containers.all("}
    expect: refused
