apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: noshell}
spec:
  crd:
    spec:
      names: {kind: NoShell}
      validation:
        openAPIV3Schema: {type: object, properties: {image: {type: string}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package noshell

        violation[{"msg": msg}] {
          container := input.review.object.spec[_][_]
          container.image == input.parameters.image
          msg := sprintf("%v is a shell, sent by %v", [container.name, input.review.userInfo.username])
        }
