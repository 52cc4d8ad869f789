apiVersion: v1
kind: Namespace
metadata:
  name: tiersecret-watch
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
# Give it an IAM role with the policy of aws.yaml, through EKS Pod Identity or the annotation eks.amazonaws.com/role-arn.
apiVersion: v1
kind: ServiceAccount
metadata: {name: tiersecret, namespace: tiersecret-watch}
---
# Optional: without it, the loop logs one warning for each tenant and creates no Events.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tiersecret-events}
rules:
- {apiGroups: [""], resources: [events], verbs: [create]}
