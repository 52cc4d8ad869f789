# Read by Argo CD's plugin server in the sidecar; it is not applied to a cluster.
#
# There is no version, which would become part of the plugin's name, and no discover:
# when discovery fails, Argo CD renders the app itself, without the injection.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: tiersecret
spec:
  # Kustomize needs the repository's credentials for a private remote base.
  provideGitCreds: true
  generate:
    command: [tiersecret-cmp, generate]
  parameters:
    dynamic:
      command: [tiersecret-cmp, parameters]
