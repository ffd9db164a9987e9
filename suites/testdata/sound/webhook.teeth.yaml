# A webhook that cannot be reached fails closed or open.
apiVersion: teeth/v1
kind: Suite
name: webhook
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: absent}
    webhooks:
      - name: absent.example.com
        clientConfig: {service: {namespace: default, name: absent}}
        sideEffects: None
        admissionReviewVersions: [v1]
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
cases:
  - {name: closed, create: ../objects/configmap.yaml, expect: errored}
sabotage:
  - {name: open, edit: ValidatingWebhookConfiguration/absent, set: {"webhooks[0].failurePolicy": Ignore}, flips: [closed]}
