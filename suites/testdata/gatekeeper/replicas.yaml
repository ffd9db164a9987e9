apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: replicalimit}
spec:
  crd:
    spec:
      names: {kind: ReplicaLimit}
      validation:
        openAPIV3Schema:
          type: object
          required: [most]
          properties:
            most: {type: integer}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package replicalimit

        violation[{"msg": msg}] {
          input.review.object.spec.replicas > input.parameters.most
          msg := sprintf("at most %v replicas,\n\tplease", [input.parameters.most])
        }
