# The policy would drop these packets, and nothing would have answered.
apiVersion: teeth/v1
kind: Suite
name: not-listening
setup: [shop.yaml]
policies:
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: deny, namespace: shop}
    spec:
      podSelector: {}
cases:
  - {name: TCP, connect: {from: office/report, to: shop/web, port: 8081}, expect: blocked}
  - {name: UDP, connect: {from: office/report, to: shop/web, port: 8080, protocol: UDP}, expect: blocked}
  - {name: Service, connect: {from: office/report, to: Service/shop/api, port: 91}, expect: blocked}
