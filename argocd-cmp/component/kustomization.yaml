# Adds the sidecar to Argo CD's own manifests. In the kustomization that installs them:
#
#   components: [path/to/argocd-cmp/component]
#   images: [{name: tiersecret-cmp, newName: YOUR_REGISTRY/tiersecret-cmp, newTag: v0.1.0}]
#
# Apply ../rbac.yaml separately: that kustomization's `namespace:` would move the Role out of namespace tiersecret.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- path: repo-server.yaml
