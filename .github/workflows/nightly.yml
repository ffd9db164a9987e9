name: Nightly
on:
  schedule: [{cron: "17 2 * * *"}]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: {shard: [1, 2, 3]}
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          suites: |
            provenance
            provenance-workloads
            provenance-engines
            schemas
          flags: |
            --shard=${{ matrix.shard }}/3
            --kubernetes=1.35,1.36,1.37
            --mutants=all
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: "shard-${{ matrix.shard }}", path: teeth-report}
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with: {pattern: shard-*, path: shards}
      - uses: ./
        with: {merge: shards}
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: report, path: teeth-report}
      - if: needs.shard.result != 'success'
        run: exit 1
