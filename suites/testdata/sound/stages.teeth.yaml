# Cases that disagree on what exists beforehand.
apiVersion: teeth/v1
kind: Suite
name: stages
policies: [../objects/no-red.yaml]
cases:
  - {name: to red, update: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
  - {name: red from before, update: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}, set: {data.colour: green}, expect: admitted}
  - {name: new, create: ../objects/configmap.yaml, expect: admitted, has: {data.colour: blue}}
