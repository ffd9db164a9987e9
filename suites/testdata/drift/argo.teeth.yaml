# Argo CD has compared a new revision, and last applied an old one.
apiVersion: teeth/v1
kind: Suite
name: argo
values: {digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
policies:
  - {apiVersion: teeth/v1, kind: Release, metadata: {name: compared}, selector: {app: web}, images: &both {app: "${digest}", proxy: "${digest}"}, argo: {application: default/web, revision: new}}
  - {apiVersion: teeth/v1, kind: Release, metadata: {name: applied}, selector: {app: web}, images: *both, argo: {application: default/web, revision: old}}
  - {apiVersion: teeth/v1, kind: Release, metadata: {name: without-proxy}, selector: {app: web}, images: {app: "${digest}"}}
  - {apiVersion: teeth/v1, kind: Release, metadata: {name: not-running}, selector: {app: other}, images: *both}
setup:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: applications.argoproj.io}
    spec:
      group: argoproj.io
      scope: Namespaced
      names: {kind: Application, plural: applications}
      versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: web}
    status: {sync: {status: OutOfSync, revision: new}, history: [{id: 0, revision: older}, {id: 1, revision: old}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, labels: {app: web}}
    spec: {containers: [{name: app, image: web}, {name: proxy, image: proxy}]}
    status: {phase: Running, containerStatuses: [{name: app, imageID: "web@${digest}"}, {name: proxy, imageID: "proxy@${digest}"}]}
cases:
  - {name: compared, drift: Release/compared, expect: matches}
  - {name: applied, drift: Release/applied, expect: matches}
  - {name: an unknown container, drift: Release/without-proxy, expect: matches}
  - {name: no pods, drift: Release/not-running, expect: drifted}
