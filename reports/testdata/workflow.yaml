on: pull_request
jobs:
  build:
    runs-on: ubuntu-latest
    steps: [{run: make}]
  e2e:
    needs: build
    runs-on: ubuntu-latest
    steps: [{run: make e2e}]
  all-green:
    needs: e2e
    if: always()
    runs-on: ubuntu-latest
    steps: [{if: "contains(needs.*.result, 'failure')", run: exit 1}]
