name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v7
      with:
        persist-credentials: false
    - uses: actions/setup-go@v7
      with:
        go-version-file: go.mod
    - uses: mamba-org/setup-micromamba@v3
      with:
        init-shell: none
    - name: Cache the test servers and tools
      uses: actions/cache@v6
      with:
        path: ~/.cache/tiersecret
        key: tiersecret-${{ runner.os }}-${{ hashFiles('test/servers/go.mod', 'test/rollouts/go.mod', 'test/e2e/tools.txt') }}
    - name: Let the Argo CD test make its own network namespace
      run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
    - run: .ci/run
