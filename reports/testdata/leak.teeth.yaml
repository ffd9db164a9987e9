apiVersion: teeth/v1
kind: Suite
name: leak
policies: [workflow.yaml]
cases:
  - name: "<script>alert(1)</script> ]]> | [a](b) {0} 100%, é ::error::x"
    gate: {fences: [e2e], required: [all-green]}
    expect: holds
