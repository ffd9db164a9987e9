apiVersion: v1
kind: Pod
metadata: {name: shop, labels: {team: red, owner: ada, tier: web}}
spec:
  containers:
    - {name: app, image: "registry.example/shop:1.4"}
