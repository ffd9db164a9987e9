apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {tier: prod, pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      serviceAccountName: web
      containers:
        - {name: web, image: never-pulled, ports: [{name: http, containerPort: 8080}]}
---
apiVersion: v1
kind: Pod
metadata: {name: api, namespace: shop, labels: {app: api, track: stable}}
spec:
  containers:
    - {name: api, image: never-pulled, ports: [{name: grpc, containerPort: 9000}, {name: stats, containerPort: 8125, protocol: UDP}]}
---
apiVersion: v1
kind: Pod
metadata: {name: api-canary, namespace: shop, labels: {app: api, track: canary}}
spec:
  containers:
    - {name: api, image: never-pulled, ports: [{name: grpc, containerPort: 9001}]}
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: shop}
spec:
  selector: {app: api}
  ports: [{name: grpc, port: 90, targetPort: grpc}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: report, namespace: office}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: report, image: never-pulled}
