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
