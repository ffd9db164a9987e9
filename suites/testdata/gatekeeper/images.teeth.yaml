apiVersion: teeth/v1
kind: Suite
name: gatekeeper-images
policies:
  - apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: trustedimages}
    spec:
      crd:
        spec:
          names: {kind: TrustedImages}
          validation:
            openAPIV3Schema:
              type: object
              required: [registries]
              properties:
                registries: {type: array, minItems: 1, items: {type: string}}
                longest: {type: integer}
      targets:
        - target: admission.k8s.gatekeeper.sh
          rego: |
            package trustedimages

            import data.lib.pods.containers

            violation[{"msg": msg, "details": {"container": c.name}}] {
              c := containers[_]
              not trusted(c.image)
              msg := "an image is from elsewhere"
            }

            violation[{"msg": msg}] {
              c := containers[_]
              stability(c.image) == "moving"
              msg := sprintf("%v has a moving tag", [c.name])
            }

            violation[{"msg": "an image has a long name"}] {
              count(containers[_].image) > input.parameters.longest
            }

            trusted(image) {
              startswith(image, input.parameters.registries[_])
            }

            stability(image) = "fixed" {
              regex.match(`:[0-9]+$`, image)
            }

            stability(image) = "moving" {
              not regex.match(`:[0-9]+$`, image)
            }
          libs:
            - |
              package lib.pods

              containers[c] {
                c := input.review.object.spec[["containers", "initContainers"][_]][_]
              }
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: TrustedImages
    metadata: {name: everywhere}
    spec:
      match: {kinds: [{apiGroups: [""], kinds: [Pod, PodTemplate]}], excludedNamespaces: [lab]}
      parameters: {registries: [shop.example/, mirror.example/], longest: 20}
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: TrustedImages
    metadata: {name: strictly}
    spec:
      enforcementAction: warn
      match: {kinds: [{apiGroups: [""], kinds: [Pod]}], namespaces: [default]}
      parameters: {registries: [shop.example/]}
cases:
  - {name: ours, create: ../objects/pod.yaml, set: {"spec.containers[0].image": "shop.example/web:1"}, expect: admitted}
  - {name: mirrored, create: ../objects/pod.yaml, set: {"spec.containers[0].image": "mirror.example/web:1"}, expect: warned, by: strictly}
  - {name: moving, create: ../objects/pod.yaml, set: {"spec.containers[0].image": "shop.example/web:new"}, expect: denied, message: moving}
  - {name: long, create: ../objects/pod.yaml, set: {"spec.containers[0].image": "shop.example/webshop:1"}, expect: denied, message: long}
  - name: two from elsewhere
    create: ../objects/pod.yaml
    set: {"spec.containers[0].image": "web:1", spec.initContainers: [{name: first, image: "first:1"}]}
    expect: denied
    by: everywhere
    violations: [{message: elsewhere, count: 2}]
  - {name: in the lab, create: ../objects/pod.yaml, set: {metadata.namespace: lab}, expect: admitted}
  - {name: no pod at all, create: ../objects/pod.yaml, set: {spec.containers: []}, expect: invalid}
