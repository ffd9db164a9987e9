# Parameters of a kind that the suite defines.
apiVersion: teeth/v1
kind: Suite
name: custom-parameters
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: ceiling}
    spec:
      paramKind: {apiVersion: example.com/v1, kind: Ceiling}
      matchConstraints:
        resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
      validations:
        - expression: object.spec.replicas <= params.most
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: ceiling}
    spec: {policyName: ceiling, validationActions: [Deny], paramRef: {name: ceiling, parameterNotFoundAction: Deny}}
setup:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: ceilings.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Ceiling, plural: ceilings}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {most: {type: integer}}}}}]
  - {apiVersion: example.com/v1, kind: Ceiling, metadata: {name: ceiling}, most: 3}
cases:
  - {name: at the ceiling, create: ../objects/deployment.yaml, expect: admitted}
  - {name: above it, create: ../objects/deployment.yaml, set: {spec.replicas: 4}, expect: denied}
