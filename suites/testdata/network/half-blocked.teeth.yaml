# Only part of each way is blocked.
apiVersion: teeth/v1
kind: Suite
name: half-blocked
setup: [shop.yaml]
policies:
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: canary, namespace: shop}
    spec:
      podSelector: {matchLabels: {track: canary}}
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: no-dns, namespace: shop}
    spec:
      podSelector: {matchLabels: {app: web}}
      policyTypes: [Egress]
      egress: [{ports: [{port: 443}]}]
cases:
  - {name: one backend blocked, connect: {from: office/report, to: Service/shop/api}, expect: blocked}
  - {name: one backend connected, connect: {from: office/report, to: Service/shop/api}, expect: connected}
  - {name: only the look-up, connect: {from: shop/web, to: pay.example.com, port: 443}, expect: blocked}
  - name: table
    reach: {from: [office/report], to: ["shop/*"]}
    expect: connected
