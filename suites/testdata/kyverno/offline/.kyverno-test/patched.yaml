apiVersion: v1
kind: Pod
metadata: {name: good, namespace: shop, labels: {team: red}}
spec: {containers: [{name: app, image: app}], volumes: [{name: scratch, emptyDir: {}}]}
