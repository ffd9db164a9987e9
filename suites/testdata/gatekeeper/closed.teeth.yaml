apiVersion: teeth/v1
kind: Suite
name: gatekeeper-closed
policies:
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: ReplicaLimit, metadata: {name: hard}, spec: {parameters: {most: 9}}}
setup:
  - replicas.yaml
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: gatekeeper-validating-webhook-configuration}
    webhooks:
      - name: validation.gatekeeper.sh
        failurePolicy: Fail
        clientConfig: {service: {namespace: gatekeeper-system, name: gatekeeper-webhook-service, path: /v1/admit}}
        rules: [{apiGroups: [apps], apiVersions: ["*"], operations: [CREATE], resources: [deployments]}]
        admissionReviewVersions: [v1]
        sideEffects: None
cases:
  - {name: few, create: ../objects/deployment.yaml, expect: admitted}
  - {name: too many, create: ../objects/deployment.yaml, set: {spec.replicas: 10}, expect: denied}
  - {name: not its business, create: ../objects/configmap.yaml, expect: admitted}
sabotage:
  - {name: "stopped, it fails closed", stop: gatekeeper, flips: [few, too many]}
