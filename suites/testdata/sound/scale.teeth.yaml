# A replica limit that matches only Deployments is passed by through `scale`.
apiVersion: teeth/v1
kind: Suite
name: scale
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: replica-limit}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, deployments/scale]}]
      validations:
        - expression: object.spec.?replicas.orValue(0) <= 5
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: replica-limit}
    spec: {policyName: replica-limit, validationActions: [Deny]}
cases:
  - {name: raised in the Deployment, update: ../objects/deployment.yaml, set: {spec.replicas: 6}, expect: denied}
  - {name: raised through scale, update: ../objects/deployment.yaml, subresource: scale, set: {spec.replicas: 6}, expect: denied}
  - {name: scaled within the limit, update: ../objects/deployment.yaml, subresource: scale, set: {spec.replicas: 5}, expect: admitted, has: {spec.replicas: 5}}
  - {name: scaled to zero, update: ../objects/deployment.yaml, subresource: scale, set: {spec.replicas: 0}, expect: admitted}
sabotage:
  - name: scale is not matched
    edit: ValidatingAdmissionPolicy/replica-limit
    set: {"spec.matchConstraints.resourceRules[0].resources": [deployments]}
    flips: [raised through scale]
