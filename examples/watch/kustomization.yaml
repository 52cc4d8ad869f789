# Runs two replicas of `sync --all --watch` under the restricted Pod Security level. docs/unattended.md describes the loop.
#
# 1. aws cloudformation deploy --stack-name tiersecret --template-file aws.yaml --parameter-overrides NamePrefix=tenant- --capabilities CAPABILITY_IAM
# 2. Attach the stack's PolicyArn to the IAM role of the service account tiersecret-watch/tiersecret.
# 3. Below, set the image, the repository and the queue. Copy tenant-a.yaml for each tenant.
# 4. kubectl apply -k .
# 5. kubectl -n tiersecret-watch create secret generic tiersecret-git --from-file=identity --from-file=known_hosts
# 6. Load alerts.yaml into Prometheus.
#
# sync pulls only the tenants' repositories, so keep the config in one of those, or in a mounted ConfigMap.
# For the Argo CD plugin, replace sync with `apply --prune`, and bind ../rbac/argocd.yaml too. apply does not pull, so
# mount the config from a ConfigMap, with `apps` in it, instead of cloning.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../rbac
- account.yaml
- deployment.yaml
- tenant-a.yaml # one copy per tenant
images:
- {name: tiersecret-cmp, newName: registry.example.com/tiersecret-cmp, newTag: v0.1.0} # your build of argocd-cmp/Dockerfile
configMapGenerator:
- name: tiersecret
  namespace: tiersecret-watch
  literals:
  - REPOSITORY_URL=git@git.example.com:platform/tenants.git
  - AWS_REGION=ap-northeast-2
  - QUEUE_URL=https://sqs.ap-northeast-2.amazonaws.com/123456789012/tiersecret # the output QueueUrl of aws.yaml
