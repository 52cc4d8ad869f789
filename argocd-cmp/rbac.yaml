# The sidecar's only permission: get a tenant's published hashes by name. It can list nothing and read no Secret.
apiVersion: v1
kind: Namespace
metadata:
  name: tiersecret
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tiersecret-cmp
  namespace: tiersecret
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tiersecret-cmp
  namespace: tiersecret
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tiersecret-cmp
subjects:
- kind: ServiceAccount
  name: argocd-repo-server
  namespace: argocd # where Argo CD runs
