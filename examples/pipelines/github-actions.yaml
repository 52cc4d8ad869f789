# For the tenant's repository, as .github/workflows/tiersecret.yaml. The admin screen dispatches it after it saves a version.
# Give the environment "production" required reviewers: they read the plan in the run's summary, and approve it.
name: tiersecret
on:
  workflow_dispatch:
  push:
    branches: [main]
    paths: ["apps/**", tiersecret.yaml]

concurrency: tiersecret

env:
  TENANT: tenant-a # or --all, which goes out in the config's waves
  ARCHIVE: ${{ vars.TIERSECRET_ARCHIVE }} # where you keep a release archive, as s3://BUCKET/KEY
  CLUSTER: ${{ vars.CLUSTER }}

jobs:
  plan:
    runs-on: ubuntu-latest
    permissions: {contents: read, id-token: write}
    outputs:
      changed: ${{ steps.diff.outputs.changed }}
    steps:
    - &checkout
      uses: actions/checkout@v7
      with:
        ref: main # also when dispatched from another branch
    - uses: aws-actions/configure-aws-credentials@v6
      with:
        role-to-assume: ${{ vars.AWS_ROLE }} # a reader; the environment overrides it with a writer
        aws-region: ${{ vars.AWS_REGION }}
    - &install
      name: Install
      run: |
        aws s3 cp "$ARCHIVE" - | tar -xz -C "$RUNNER_TEMP" kubectl-tiersecret
        echo "$RUNNER_TEMP" >> "$GITHUB_PATH"
        aws eks update-kubeconfig --name "$CLUSTER"
    - name: Plan
      id: diff
      run: | # exit 1 means that there are changes
        kubectl-tiersecret diff "$TENANT" -o markdown --out "$RUNNER_TEMP/plan.json" >> "$GITHUB_STEP_SUMMARY" ||
          { [ $? = 1 ] && echo changed=true >> "$GITHUB_OUTPUT"; }
    - uses: actions/upload-artifact@v7 # the plan holds no value
      with:
        name: plan
        path: ${{ runner.temp }}/plan.json

  apply:
    needs: plan
    if: needs.plan.outputs.changed
    environment: production
    runs-on: ubuntu-latest
    # A push with the default token starts no workflow, so the one that sync makes does not trigger this one again.
    permissions: {contents: write, id-token: write}
    steps:
    - *checkout
    - uses: aws-actions/configure-aws-credentials@v6
      with:
        role-to-assume: ${{ vars.AWS_ROLE }}
        aws-region: ${{ vars.AWS_REGION }}
        role-duration-seconds: 21600 # as long as a job may run, since waves can take hours; raise the role's MaxSessionDuration too
    - *install
    - uses: actions/download-artifact@v8
      with:
        name: plan
        path: ${{ runner.temp }}
    - name: Apply
      run: kubectl-tiersecret sync --plan "$RUNNER_TEMP/plan.json" --branch main --rollback-on-failure
