# Deny rules, DNS names and a cluster-wide policy.
apiVersion: teeth/v1
kind: Suite
name: cilium
setup: [shop.yaml]
policies:
  - apiVersion: cilium.io/v2
    kind: CiliumNetworkPolicy
    metadata: {name: web, namespace: shop}
    spec:
      endpointSelector: {matchLabels: {io.cilium.k8s.policy.serviceaccount: web}}
      egress:
        - toEndpoints: [{matchLabels: {io.kubernetes.pod.namespace: kube-system, k8s-app: kube-dns}}]
          toPorts: [{ports: [{port: "53", protocol: ANY}], rules: {dns: [{matchPattern: "*.example.com"}]}}]
        - toFQDNs: [{matchName: pay.example.com}]
          toPorts: [{ports: [{port: "443", protocol: TCP}]}]
        - toEndpoints: [{matchLabels: {app: api}}]
        - toEntities: [kube-apiserver]
      egressDeny:
        - toEndpoints: [{matchLabels: {track: canary}}]
  - apiVersion: cilium.io/v2
    kind: CiliumClusterwideNetworkPolicy
    metadata: {name: metadata}
    spec:
      endpointSelector: {}
      enableDefaultDeny: {egress: false}
      egressDeny: [{toCIDR: [169.254.169.254/32]}]
cases:
  - {name: allowed name, connect: {from: shop/web, to: pay.example.com, port: 443}, expect: connected}
  - {name: other name, connect: {from: shop/web, to: ads.example.com, port: 443}, expect: blocked}
  - {name: other port, connect: {from: shop/web, to: pay.example.com, port: 80}, expect: blocked}
  - {name: allowed query, connect: {from: shop/web, to: kube-system/kube-dns, port: dns, query: ads.example.com}, expect: connected}
  - {name: other query, connect: {from: shop/web, to: kube-system/kube-dns, port: dns, query: leak.example.net}, expect: blocked}
  - {name: other query over TCP, connect: {from: shop/web, to: kube-system/kube-dns, port: dns-tcp, query: leak.example.net}, expect: blocked}
  - {name: stable, connect: {from: shop/web, to: shop/api, port: 9000}, expect: connected}
  - {name: canary, connect: {from: shop/web, to: shop/api-canary}, expect: blocked}
  - {name: API server, connect: {from: shop/web, to: Service/default/kubernetes}, expect: connected}
  - {name: metadata, connect: {from: office/report, to: 169.254.169.254, port: 80}, expect: blocked}
  - {name: the rest of the world, connect: {from: office/report, to: 192.0.2.1, port: 80}, expect: connected}
