name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
    steps:
    - uses: actions/checkout@v7
      with:
        fetch-depth: 0 # GoReleaser reads the tags
        persist-credentials: false
    - uses: actions/setup-go@v7
      with:
        go-version-file: go.mod
        cache: false # a release is built from source alone
    - uses: goreleaser/goreleaser-action@v7
      with:
        version: v2.20.7 # the tests use the newest that conda-forge has, in test/e2e/tools.txt
        args: release --clean
      env:
        GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
