# The ClusterRoles, for other kustomizations to include. The bindings are per tenant.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [roles.yaml]
