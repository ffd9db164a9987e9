# The server's own admission plugins.
apiVersion: teeth/v1
kind: Suite
name: plugins
policies:
  - {apiVersion: v1, kind: Namespace, metadata: {name: guarded, labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}}}
  - {apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 1Gi}}]}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {colour: blue}}
cases:
  - {name: host network, create: ../objects/pod.yaml, set: {metadata.namespace: guarded, spec.hostNetwork: true}, expect: denied, by: guarded}
  - {name: not restricted, create: ../objects/pod.yaml, set: {metadata.namespace: guarded}, expect: warned, message: allowPrivilegeEscalation}
  - {name: too large, create: ../objects/pod.yaml, set: {"spec.containers[0].resources.limits.memory": 2Gi}, expect: denied, by: small}
  - {name: defaulted, create: ../objects/pod.yaml, expect: admitted, has: {"spec.containers[0].resources.limits.memory": 1Gi, spec.serviceAccountName: default}}
  - {name: edited, update: {apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}}, set: {data.colour: red}, expect: denied, by: frozen}
