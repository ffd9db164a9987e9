apiVersion: teeth/v1
kind: Suite
name: images
values: {key: "teeth-key:release"}
policies:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: signed}
    spec:
      rules:
        - name: release
          match: {any: [{resources: {kinds: [Pod], namespaces: [default]}}]}
          verifyImages:
            - imageReferences: ["registry.example/*"]
              failureAction: Enforce
              attestors: [{entries: [{keys: {publicKeys: "${key}", rekor: {ignoreTlog: true}, ctlog: {ignoreSCT: true}}}]}]
  - apiVersion: policies.kyverno.io/v1
    kind: NamespacedImageValidatingPolicy
    metadata: {name: signed-by-cel, namespace: shop}
    spec:
      validationActions: [Deny]
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}
      matchImageReferences: [{glob: "registry.example/*"}]
      attestors: [{name: release, cosign: {key: {data: "${key}"}, ctlog: {insecureIgnoreTlog: true, insecureIgnoreSCT: true}}}]
      validations:
        - {expression: "images.containers.all(i, verifyImageSignatures(i, [attestors.release]) > 0)", message: sign it}
setup:
  - {apiVersion: teeth/v1, kind: Image, metadata: {name: signed}, spec: {reference: "registry.example/shop:1.4", signedBy: [release]}}
  - {apiVersion: teeth/v1, kind: Image, metadata: {name: forged}, spec: {reference: "registry.example/shop:forged", signedBy: [other]}}
  - {apiVersion: teeth/v1, kind: Image, metadata: {name: unsigned}, spec: {reference: "registry.example/shop:unsigned"}}
cases:
  - {name: signed, create: ../pod.yaml, expect: admitted}
  - {name: forged, create: ../pod.yaml, set: {"spec.containers[0].image": "registry.example/shop:forged"}, expect: denied, by: signed/release}
  - {name: unsigned, create: ../pod.yaml, set: {"spec.containers[0].image": "registry.example/shop:unsigned"}, expect: denied, message: no signatures found}
  - {name: signed by CEL, create: ../pod.yaml, set: {metadata.namespace: shop}, expect: admitted}
  - name: forged by CEL
    create: ../pod.yaml
    set: {metadata.namespace: shop, "spec.containers[0].image": "registry.example/shop:forged"}
    expect: denied
    by: signed-by-cel
