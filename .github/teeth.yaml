apiVersion: teeth/v1
kind: Suite
name: workflows
description: This project's own workflows let no failed job pass
policies: [workflows/ci.yml, workflows/nightly.yml]
cases:
  - name: no merge passes the linter or the tests
    gate: {fences: [lint, test], required: [all-green]}
    expect: holds
  - name: no night is green without every shard
    gate: {fences: [shard], required: [merge], given: {event: schedule}}
    expect: holds
