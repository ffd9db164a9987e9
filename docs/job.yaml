# Three shards as a Kubernetes Indexed Job. The claim `teeth` holds the suites in suites/, and teeth, kube-apiserver and etcd in bin/.
apiVersion: batch/v1
kind: Job
metadata:
  name: teeth
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  backoffLimitPerIndex: 2
  # A verdict would be the same next time. A pod that was killed, or whose run was incomplete, is tried again.
  podFailurePolicy:
    rules:
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2, 3]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: teeth
          image: debian:stable-slim
          workingDir: /work
          command: [/work/bin/teeth, run, suites, --shard=index/3, --jobs=1, --assets=bin, --out=shards/$(JOB_COMPLETION_INDEX)]
          volumeMounts: [{name: work, mountPath: /work}]
      volumes:
        - name: work
          persistentVolumeClaim: {claimName: teeth}
