apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: offline}
policies: [../policy.yaml]
resources: [resources.yaml]
values:
  namespaceSelector: [{name: shop, labels: {guarded: "true"}}]
  policies: [{name: pods, resources: [{name: faked, values: {request.object.metadata.labels.team: red}}]}]
results:
  - {policy: pods, rule: team, kind: Pod, resources: [shop/good], result: pass}
  - {policy: pods, rule: team, kind: Pod, resources: [bad, invalid, faked, absent], result: fail}
  - {policy: pods, rule: scratch, kind: Pod, resources: [good], patchedResources: patched.yaml, result: pass}
  - {policy: pods, rule: renamed, kind: Pod, resources: [bad], result: fail}
