# Applies a fleet in four shards. --max-rollouts applies to each shard, so here up to 400 apps can roll out.
# The service account needs AWS credentials, and in each tenant's namespace the bindings in rbac/.
apiVersion: v1
kind: ConfigMap
metadata: {name: tiersecret-fleet, namespace: platform}
data:
  tiersecret.yaml: |
    sources: ["aws-sm://platform", "aws-sm://{tenant}"]
    argocd: {}
    tenants: [tenant-a, tenant-b, tenant-c]
    rollout:
      waves: [{tenants: [tenant-a]}, {percent: 100}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: tiersecret-fleet, namespace: platform}
spec:
  completionMode: Indexed
  completions: 4 # the N of --shard
  parallelism: 4 # all at once, because a shard waits for the earlier waves of the others
  backoffLimitPerIndex: 2 # a rerun completes an interrupted shard, and a failing shard does not stop the others
  podFailurePolicy:
    rules:
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
    # After a rollback, a rerun would find nothing to do and succeed.
    - {action: FailIndex, onExitCodes: {operator: In, values: [1, 2]}}
  template:
    spec:
      serviceAccountName: tiersecret
      restartPolicy: Never
      securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: tiersecret
        image: tiersecret-cmp # your build of argocd-cmp/Dockerfile
        command: [kubectl-tiersecret, apply, --all, --shard=$(JOB_COMPLETION_INDEX)/4, --max-rollouts=100]
        env:
        - {name: AWS_REGION, value: ap-northeast-2}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        resources:
          requests: {cpu: 500m, memory: 128Mi}
          limits: {memory: 512Mi}
        workingDir: /config
        volumeMounts:
        - {name: config, mountPath: /config}
      volumes:
      - {name: config, configMap: {name: tiersecret-fleet}}
