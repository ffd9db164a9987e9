# Each exporter is counted by itself. The last three cases are meant to fail.
apiVersion: teeth/v1
kind: Suite
name: pipelines
policies: [collector.yaml]
cases:
  - {name: archive, collect: {traces: 400, exporter: otlp/archive}, expect: kept}
  - {name: none, collect: {traces: 400, exporter: debug}, expect: lost}
  - {name: sampled is no record, collect: {traces: 400, exporter: otlp/sampled}, expect: kept}
  - {name: another share, collect: {traces: 400, exporter: otlp/sampled, percent: [40, 60]}, expect: thinned}
  - {name: no receiver, collect: {traces: 400, exporter: otlp/sampled, over: http}, expect: lost}
