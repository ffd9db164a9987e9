receivers:
  otlp: {protocols: {grpc: {}}}
processors:
  probabilistic_sampler: {sampling_percentage: 25}
  probabilistic_sampler/none: {sampling_percentage: 0}
exporters:
  otlp/archive: {endpoint: "archive.invalid:4317"}
  otlp/sampled: {endpoint: "sampled.invalid:4317"}
  debug:
service:
  pipelines:
    traces/archive: {receivers: [otlp], exporters: [otlp/archive]}
    traces/sampled: {receivers: [otlp], processors: [probabilistic_sampler], exporters: [otlp/sampled]}
    traces/none: {receivers: [otlp], processors: [probabilistic_sampler/none], exporters: [debug]}
    logs: {receivers: [otlp], exporters: [otlp/archive]}
