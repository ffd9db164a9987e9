apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: wrong-kind}
policies: [policy.yaml]
resources: [../../deployment.yaml]
results:
  - {policy: replicas, rule: three, kind: Deployment, resources: [shop], result: fail}
