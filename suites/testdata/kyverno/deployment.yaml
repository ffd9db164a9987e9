apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  selector: {matchLabels: {tier: web}}
  template:
    metadata: {labels: {team: red, owner: ada, tier: web}}
    spec:
      containers:
        - {name: app, image: "registry.example/shop:1.4"}
