# Named ports, UDP, a Service of two backends, and outside addresses.
apiVersion: teeth/v1
kind: Suite
name: ports
setup: [shop.yaml]
policies:
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: deny, namespace: shop}
    spec:
      podSelector: {}
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: api, namespace: shop}
    spec:
      podSelector: {matchLabels: {app: api}}
      ingress:
        - from: [{podSelector: {matchLabels: {app: web}}}]
          ports: [{port: grpc}]
        - from: [{podSelector: {matchLabels: {app: web}}}]
          ports: [{port: 8125, protocol: UDP}]
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: web, namespace: shop}
    spec:
      podSelector: {matchLabels: {app: web}}
      ingress:
        - from: [{ipBlock: {cidr: 203.0.113.0/25, except: [203.0.113.64/26]}}]
cases:
  - {name: named port, connect: {from: shop/web, to: shop/api, port: grpc}, expect: connected}
  - {name: Service, connect: {from: Deployment/shop/web, to: Service/shop/api}, expect: connected}
  - {name: Service from elsewhere, connect: {from: office/report, to: api.shop.svc.cluster.local}, expect: blocked}
  - {name: UDP, connect: {from: shop/web, to: shop/api, port: stats}, expect: connected}
  - {name: UDP from elsewhere, connect: {from: office/report, to: shop/api, port: 8125, protocol: UDP}, expect: blocked}
  - {name: inside the block, connect: {from: 203.0.113.1, to: shop/web}, expect: connected}
  - {name: excepted, connect: {from: 203.0.113.65, to: shop/web}, expect: blocked}
  - {name: outside the block, connect: {from: 203.0.113.129, to: shop/web}, expect: blocked}
  - {name: the node is always let in, connect: {from: node, to: shop/web}, expect: connected}
  - name: table
    reach:
      except: ["shop/web -> shop/api*"]
    expect: blocked
