# One dash too many lets the whole namespace in.
apiVersion: teeth/v1
kind: Suite
name: two-peers
setup: [shop.yaml]
policies:
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: web, namespace: shop}
    spec:
      podSelector: {matchLabels: {app: web}}
      ingress:
        - from:
            - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: office}}
            - podSelector: {matchLabels: {app: monitor}}
cases:
  - {name: not the monitor, connect: {from: office/report, to: shop/web}, expect: blocked}
