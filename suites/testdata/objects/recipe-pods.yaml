apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: testing, labels: {purpose: testing}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: production, labels: {purpose: production}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: operations, labels: {team: operations}}}
  - {apiVersion: v1, kind: Pod, metadata: {name: plain, namespace: default, labels: {}}, spec: {containers: [{ports: []}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: default, labels: {app: web}}, spec: {containers: [{ports: [{containerPort: 80}]}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: api, namespace: default, labels: {app: bookstore, role: api}}, spec: {containers: [{ports: [{containerPort: 80}]}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: frontend, namespace: default, labels: {app: bookstore, role: frontend}}, spec: {containers: [{ports: []}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: monitor, namespace: default, labels: {type: monitoring, role: monitoring}}, spec: {containers: [{ports: []}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: apiserver, namespace: default, labels: {app: apiserver}}, spec: {containers: [{ports: [{containerPort: 5000}, {containerPort: 8000}]}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: db, namespace: default, labels: {app: bookstore, role: db}}, spec: {containers: [{ports: [{containerPort: 6379}]}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: inventory, namespace: default, labels: {app: inventory, role: web}}, spec: {containers: [{ports: []}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: other, namespace: default, labels: {app: other}}, spec: {containers: [{ports: []}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: foo, namespace: default, labels: {app: foo}}, spec: {containers: [{ports: []}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: plain, namespace: testing, labels: {}}, spec: {containers: [{ports: []}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: plain, namespace: production, labels: {}}, spec: {containers: [{ports: []}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: plain, namespace: operations, labels: {}}, spec: {containers: [{ports: []}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: monitor, namespace: operations, labels: {type: monitoring}}, spec: {containers: [{ports: []}]}}
