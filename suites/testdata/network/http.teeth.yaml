# HTTP rules need Envoy.
apiVersion: teeth/v1
kind: Suite
name: http
setup: [shop.yaml]
policies:
  - apiVersion: cilium.io/v2
    kind: CiliumNetworkPolicy
    metadata: {name: get-only, namespace: shop}
    spec:
      endpointSelector: {}
      ingress: [{toPorts: [{ports: [{port: "8080"}], rules: {http: [{method: GET}]}}]}]
cases:
  - {name: open, connect: {from: office/report, to: shop/web}, expect: connected}
