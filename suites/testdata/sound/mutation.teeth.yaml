# Assertions on the admitted object.
apiVersion: teeth/v1
kind: Suite
name: mutation
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: defaults}
    spec:
      reinvocationPolicy: Never
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: "Object{metadata: Object.metadata{labels: {'team': object.metadata.labels.app}}}"
        - patchType: JSONPatch
          jsonPatch:
            expression: "has(object.spec.hostname) ? [JSONPatch{op: 'remove', path: '/spec/hostname'}] : []"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: defaults}
    spec: {policyName: defaults}
cases:
  - {name: labelled, create: ../objects/pod.yaml, expect: admitted, has: {metadata.labels: {team: web}}}
  - {name: hostname dropped, create: ../objects/pod.yaml, set: {spec.hostname: web}, expect: admitted, lacks: [spec.hostname]}
  - {name: nothing to read, create: ../objects/pod.yaml, unset: [metadata.labels], expect: errored, by: defaults}
