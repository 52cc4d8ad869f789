# A buildspec for a project whose source is the tenant's repository, as a full Git clone (not a ZIP).
# Run it twice in CodePipeline, with a manual approval in between: first with STAGE=plan, then with STAGE=apply.
# The project sets CLUSTER, and ARCHIVE: where you keep a release archive, as s3://BUCKET/KEY.
# The pipeline sets REVIEW to s3://BUCKET/#{codepipeline.PipelineExecutionId}. The approver reads REVIEW/plan.md.
version: 0.2

env:
  shell: bash
  git-credential-helper: "yes" # to push the hashes
  variables:
    TENANT: tenant-a # or --all, which goes out in the config's waves

phases:
  install:
    commands:
    - aws s3 cp "$ARCHIVE" - | tar -xz -C /usr/local/bin kubectl-tiersecret
    - aws eks update-kubeconfig --name "$CLUSTER"
  build:
    commands:
    - |
      set -e
      if [ "$STAGE" = plan ]; then
        # Exit 1 means that there are changes. Neither file holds a value.
        kubectl-tiersecret diff "$TENANT" -o markdown --out plan.json > plan.md || [ $? = 1 ]
        aws s3 cp plan.md "$REVIEW/plan.md"
        aws s3 cp plan.json "$REVIEW/plan.json"
      else
        aws s3 cp "$REVIEW/plan.json" plan.json
        # CodeBuild checks out a detached HEAD, so the branch is named.
        kubectl-tiersecret sync --plan plan.json --branch main --rollback-on-failure
      fi
