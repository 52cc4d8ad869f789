version: 2
project_name: kubectl-tiersecret

builds:
- main: ./cmd/kubectl-tiersecret
  env: [CGO_ENABLED=0]
  goos: [linux, darwin, windows]
  goarch: [amd64, arm64]
  flags: [-trimpath]
  ldflags: ["-s -w -X main.version=v{{ .Version }}"]
  mod_timestamp: "{{ .CommitTimestamp }}"

archives:
- name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
  formats: [tar.gz]
  format_overrides:
  - {goos: windows, formats: [zip]}
  files: [LICENSE]

checksum:
  name_template: checksums.txt

# Writes krew/tiersecret.yaml to dist/krew/ with the version, addresses and checksums filled in.
# A test keeps the two in step.
krews:
- name: tiersecret
  short_description: Turn one JSON config into a Secret per app
  description: |
    Splits a tenant's JSON document in AWS Secrets Manager into one Secret per
    app, and puts a hash of each on the app's pod template, so that only the
    apps whose settings changed restart. It never prints a value.
  caveats: |
    For shell completion, symlink the plugin under the name that kubectl looks for:
      cd "${KREW_ROOT:-$HOME/.krew}/bin"
      ln -s kubectl-tiersecret kubectl_complete-tiersecret
  repository: {owner: kubernetes-sigs, name: krew-index}
  skip_upload: true # the index takes pull requests, so the manifest is attached to the release instead

changelog:
  disable: true # CHANGELOG.md is the record

release:
  prerelease: auto
  extra_files:
  - glob: dist/krew/tiersecret.yaml
