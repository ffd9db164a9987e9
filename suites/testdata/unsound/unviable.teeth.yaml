# A sabotage that will not install has shown nothing.
apiVersion: teeth/v1
kind: Suite
name: unviable
policies: [../objects/no-red.yaml]
cases:
  - {name: red, create: ../objects/configmap.yaml, set: {data.colour: red}, expect: denied}
sabotage:
  - {name: broken, edit: ValidatingAdmissionPolicy/no-red, set: {"spec.validations[0].expression": "("}, flips: [red]}
