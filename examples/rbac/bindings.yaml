# One tenant's pipeline. For a pipeline outside the cluster, name its user or group as the subject.
apiVersion: v1
kind: ServiceAccount
metadata: {name: tiersecret, namespace: tenant-a}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tiersecret-read, namespace: tenant-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tiersecret-read}
subjects:
- {kind: ServiceAccount, name: tiersecret, namespace: tenant-a}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tiersecret-apply, namespace: tenant-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tiersecret-apply}
subjects:
- {kind: ServiceAccount, name: tiersecret, namespace: tenant-a}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tiersecret-prune, namespace: tenant-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tiersecret-prune}
subjects:
- {kind: ServiceAccount, name: tiersecret, namespace: tenant-a}
