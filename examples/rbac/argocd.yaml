# The additional roles for --argocd. The last two roles are in Argo CD's cluster.
# With delivery through Git, only the last one is of use, and it is optional: with get, a wait says why a commit is not
# deployed, and with patch, a rollback terminates the sync of the rejected value.

# The UID distinguishes the tenant's namespace from one with the same name in another cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tiersecret-namespace, namespace: tenant-a}
rules:
- {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tiersecret-namespace, namespace: tenant-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tiersecret-namespace}
subjects:
- {kind: ServiceAccount, name: tiersecret, namespace: tenant-a}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tiersecret-publish-tenant-a, namespace: tiersecret}
rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [tenant-a], verbs: [get, update, delete]}
# RBAC cannot limit a create to one name.
- {apiGroups: [""], resources: [configmaps], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tiersecret-publish-tenant-a, namespace: tiersecret}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tiersecret-publish-tenant-a}
subjects:
- {kind: ServiceAccount, name: tiersecret, namespace: tenant-a}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tiersecret-refresh-tenant-a, namespace: argocd}
rules:
# A patch can change any field of an Application. To narrow it, list the tenant's under resourceNames.
- {apiGroups: [argoproj.io], resources: [applications], verbs: [get, patch]}
- {apiGroups: [argoproj.io], resources: [applications], verbs: [list]}
# Optional: tells an ApplicationSet's RollingSync from a manual sync policy.
- {apiGroups: [argoproj.io], resources: [applicationsets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tiersecret-refresh-tenant-a, namespace: argocd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tiersecret-refresh-tenant-a}
subjects:
- {kind: ServiceAccount, name: tiersecret, namespace: tenant-a}
