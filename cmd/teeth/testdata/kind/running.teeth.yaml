# What only running pods can show.
apiVersion: teeth/v1
kind: Suite
name: running
policies:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: blue}}
  - &web
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          volumes: [{name: settings, configMap: {name: settings}}]
          containers:
            - name: app
              image: web:1
              ports: [{containerPort: 80}]
              env:
                - {name: OTEL_RESOURCE_ATTRIBUTES, value: service.version=r1}
                - {name: COLOUR, valueFrom: {configMapKeyRef: {name: settings, key: colour}}}
              volumeMounts:
                - {name: settings, mountPath: /whole}
                - {name: settings, mountPath: /one/colour, subPath: colour}
setup:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: pinned}
    spec:
      selector: {matchLabels: {app: pinned}}
      template:
        metadata: {labels: {app: pinned}}
        spec:
          containers:
            - name: app
              image: web@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
              env: [{name: OTEL_PROPAGATORS, value: tracecontext}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: abrupt}
    spec:
      selector: {matchLabels: {app: abrupt}}
      template:
        metadata: {labels: {app: abrupt}}
        spec:
          containers:
            - {name: app, image: "teeth.invalid/probe:1", args: [serve, abrupt, ":8080/TCP"], readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1}}
cases:
  - name: an edit reaches a mount
    pods: {of: Deployment/web, after: &edit [{edit: ConfigMap/settings, set: {data.colour: red}}], ask: file /whole/colour, answer: red}
    expect: uniform
  - {name: but no subPath, pods: {of: Deployment/web, after: *edit, ask: file /one/colour, answer: blue}, expect: uniform}
  - {name: and no variable, pods: {of: Deployment/web, after: *edit, ask: env COLOUR, answer: blue}, expect: uniform}
  - {name: h2c, pods: {of: Deployment/web, after: *edit, ask: h2c /healthz, answer: 200}, expect: uniform}
  - {name: HTTP/1.1, pods: {of: Deployment/web, after: *edit, ask: http /healthz, answer: 200}, expect: uniform}
  - {name: baggage leaves by default, pods: {of: Deployment/web, after: *edit, ask: baggage, answer: passed}, expect: uniform}
  - name: two revisions answer at once
    pods:
      of: Deployment/web
      after: [{edit: Deployment/web, set: {"spec.template.spec.containers[0].env[0].value": service.version=r2}}]
      during: rollout
      ask: revision
      answer: [r1, r2]
    expect: mixed
  - {name: a tag moves, pods: {of: Deployment/web, after: &moved [{move: tag}, {restart: one}], ask: build, answer: [reviewed, moved]}, expect: mixed}
  - {name: a digest does not, pods: {of: Deployment/pinned, after: *moved, ask: build, answer: reviewed}, expect: uniform}
  - {name: baggage can be withheld, pods: {of: Deployment/pinned, after: *moved, ask: baggage, answer: withheld}, expect: uniform}
  - {name: unready after SIGTERM, pods: {of: Deployment/pinned, ask: shutdown, answer: unready}, expect: uniform}
  - {name: an image of its own that just exits, pods: {of: Deployment/abrupt, image: own, ask: shutdown, answer: exited}, expect: uniform}
  - {name: meant to fail, pods: {of: Deployment/web, after: *edit, ask: env COLOUR, answer: red}, expect: uniform}
