# The API server takes this policy, and Cilium does not.
apiVersion: teeth/v1
kind: Suite
name: discarded
setup: [shop.yaml]
policies:
  - apiVersion: cilium.io/v2
    kind: CiliumNetworkPolicy
    metadata: {name: mixed, namespace: shop}
    spec:
      endpointSelector: {}
      ingress: [{fromEndpoints: [{}], fromCIDR: [192.0.2.0/24]}]
cases:
  - {name: open, connect: {from: office/report, to: shop/web}, expect: connected}
