# The words in capitals are placeholders. A release carries this manifest with them filled in (see .goreleaser.yaml),
# and `make krew-install` fills them in for an archive built on this machine.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: tiersecret
spec:
  version: VERSION
  shortDescription: Turn one JSON config into a Secret per app
  description: |
    Splits a tenant's JSON document in AWS Secrets Manager into one Secret per
    app, and puts a hash of each on the app's pod template, so that only the
    apps whose settings changed restart. It never prints a value.
  caveats: |
    For shell completion, symlink the plugin under the name that kubectl looks for:
      cd "${KREW_ROOT:-$HOME/.krew}/bin"
      ln -s kubectl-tiersecret kubectl_complete-tiersecret
  platforms:
  - selector:
      matchLabels: {os: linux, arch: amd64}
    uri: RELEASE_URL/kubectl-tiersecret_linux_amd64.tar.gz
    sha256: CHECKSUM
    bin: kubectl-tiersecret
  - selector:
      matchLabels: {os: linux, arch: arm64}
    uri: RELEASE_URL/kubectl-tiersecret_linux_arm64.tar.gz
    sha256: CHECKSUM
    bin: kubectl-tiersecret
  - selector:
      matchLabels: {os: darwin, arch: amd64}
    uri: RELEASE_URL/kubectl-tiersecret_darwin_amd64.tar.gz
    sha256: CHECKSUM
    bin: kubectl-tiersecret
  - selector:
      matchLabels: {os: darwin, arch: arm64}
    uri: RELEASE_URL/kubectl-tiersecret_darwin_arm64.tar.gz
    sha256: CHECKSUM
    bin: kubectl-tiersecret
  - selector:
      matchLabels: {os: windows, arch: amd64}
    uri: RELEASE_URL/kubectl-tiersecret_windows_amd64.zip
    sha256: CHECKSUM
    bin: kubectl-tiersecret.exe
  - selector:
      matchLabels: {os: windows, arch: arm64}
    uri: RELEASE_URL/kubectl-tiersecret_windows_arm64.zip
    sha256: CHECKSUM
    bin: kubectl-tiersecret.exe
