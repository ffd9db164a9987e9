name: teeth
description: Prove that Kubernetes policies and release gates bite
inputs:
  suites:
    description: Suite files, folders and built-in suites, one on each line
    default: .
  flags:
    description: Further flags of `teeth run`, one on each line, such as --mutants=all
    default: ""
  merge:
    description: A folder of shards' reports, to merge in the place of a run
    default: ""
  out:
    description: The folder for the evidence and the reports
    default: teeth-report
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - id: source
      shell: bash
      run: echo "digest=$(cat "$GITHUB_ACTION_PATH"/go.sum "$GITHUB_ACTION_PATH"/clusters/components/pins/*.sum | cksum | tr ' ' -)" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cache/teeth
          ~/.cache/go-build
        key: teeth-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}-${{ github.job }}
    - shell: bash
      run: CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -trimpath -o "$RUNNER_TEMP/teeth" ./cmd/teeth
    - shell: bash
      env:
        SUITES: ${{ inputs.suites }}
        FLAGS: ${{ inputs.flags }}
        MERGE: ${{ inputs.merge }}
        OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/hack/action.sh" "$RUNNER_TEMP/teeth"'
