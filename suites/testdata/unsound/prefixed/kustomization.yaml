namePrefix: prod-
resources: [policy.yaml]
