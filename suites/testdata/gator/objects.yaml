{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoShell, metadata: {name: everywhere}, spec: {parameters: {image: busybox}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoShell, metadata: {name: softly}, spec: {enforcementAction: dryrun, parameters: {image: busybox}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoShell, metadata: {name: misspelt}, spec: {parameters: {image: [busybox]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: debugged}
spec:
  containers: [{name: app, image: web}]
  ephemeralContainers: [{name: debug-1, image: busybox}, {name: debug-2, image: busybox}]
---
apiVersion: v1
kind: Pod
metadata: {name: twins}
spec:
  containers: [{name: app, image: busybox}, {name: app, image: busybox}]
