apiVersion: test.gatekeeper.sh/v1alpha1
kind: Suite
metadata: {name: gator}
tests:
  - name: shells
    template: template.yaml
    constraint: objects.yaml#NoShell/everywhere
    cases:
      - {name: plain, object: ../objects/pod.yaml, assertions: [{violations: no}]}
      - name: debugged
        object: objects.yaml#Pod/debugged
        assertions: [{violations: 2}, {message: ^debug}, {message: ^app, violations: no}]
      - {name: updated, object: review.yaml, assertions: [{message: by ann}]}
      - {name: invalid, object: objects.yaml#Pod/twins, assertions: [{violations: yes}]}
      - {name: vague, object: ../objects/pod.yaml, assertions: [{message: app, violations: no}]}
      - {name: switched off, skip: true}
  - name: softly
    template: template.yaml
    constraint: objects.yaml#NoShell/softly
    cases:
      - {name: a dry run is a violation too, object: review.yaml, assertions: [{violations: 1}]}
  - name: misspelt
    template: template.yaml
    constraint: objects.yaml#NoShell/misspelt
    invalid: true
