# The loop's permissions in one tenant's namespace. It has none outside those namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tiersecret-watch-read, namespace: tenant-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tiersecret-read}
subjects:
- {kind: ServiceAccount, name: tiersecret, namespace: tiersecret-watch}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tiersecret-watch-apply, namespace: tenant-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tiersecret-apply}
subjects:
- {kind: ServiceAccount, name: tiersecret, namespace: tiersecret-watch}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tiersecret-watch-prune, namespace: tenant-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tiersecret-prune}
subjects:
- {kind: ServiceAccount, name: tiersecret, namespace: tiersecret-watch}
