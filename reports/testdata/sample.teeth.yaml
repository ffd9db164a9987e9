# evidence.json is what `teeth run sample.teeth.yaml leak.teeth.yaml` wrote in the first format. It must always open whole, so it is never rewritten.
apiVersion: teeth/v1
kind: Suite
name: sample
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: colours}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - {expression: "object.?data.colour != optional.of('red')", message: "</pre><img src=x onerror=alert(1)>"}
        - {expression: "object.?data.colour != optional.of('pink')"}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: colours}, spec: {policyName: colours, validationActions: [Deny]}}
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: web}
    spec: {podSelector: {matchLabels: {app: web}}, ingress: [{ports: [{port: 80}]}]}
setup:
  - {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: app, image: app, ports: [{containerPort: 80}, {containerPort: 81}]}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {containers: [{name: app, image: app}]}}
rules:
  - {id: R1, policies: colours, text: Nothing is red or pink.}
  - {id: R2, policies: NetworkPolicy/web, text: Only port 80 is open.}
  - {id: R3, manual: true, text: The colours please.}
cases:
  - {name: red is refused, proves: R1, create: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {colour: red}}, expect: denied}
  - {name: one port is open, proves: R2, reach: {from: [default/client], to: [default/web], except: ["* -> *:80"]}, expect: blocked}
