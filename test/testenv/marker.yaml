# One of each RBAC kind, granting the user MARKER two harmless lists. See waitForRBAC.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: MARKER}
rules: [{apiGroups: [""], resources: [limitranges], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: MARKER}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: MARKER}
subjects: [{kind: User, name: MARKER}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: MARKER}
rules: [{apiGroups: [""], resources: [podtemplates], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: MARKER}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: MARKER}
subjects: [{kind: User, name: MARKER}]
