# A name prefix renames the policy, and not the binding's reference to it.
apiVersion: teeth/v1
kind: Suite
name: prefixed
policies: [prefixed, prefixed-binding.yaml]
cases:
  - {name: red, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
