apiVersion: v1
kind: Pod
metadata: {name: good, namespace: shop, labels: {team: red}}
spec: {containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: Pod
metadata: {name: bad, namespace: shop}
spec: {containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: Pod
metadata: {name: invalid, namespace: shop}
spec: {containers: [{name: app}]}
---
apiVersion: v1
kind: Pod
metadata: {name: faked, namespace: shop}
spec: {containers: [{name: app, image: app}]}
