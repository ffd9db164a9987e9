# No case needs the only rule.
apiVersion: teeth/v1
kind: Suite
name: unused-rule
setup: [shop.yaml]
policies:
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: web, namespace: shop}
    spec:
      podSelector: {matchLabels: {app: web}}
      egress: [{ports: [{port: 443}]}]
cases:
  - {name: closed, connect: {from: shop/web, to: shop/api, port: 9000}, expect: blocked}
