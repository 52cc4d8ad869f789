metadata:
  name: tenant-a-web-info-015abd7f5c
  labels:
    app.kubernetes.io/managed-by: tiersecret
    tiersecret/tenant: tenant-a
    tiersecret/app: web
  annotations:
    tiersecret/hash: 015abd7f5cc57a2dd94b7590f04ad8084273905ee33ec5cebeae62276a97f862
    tiersecret/source-version: file,v2
    tiersecret/history: '[{"hash":"015abd7f5cc57a2dd94b7590f04ad8084273905ee33ec5cebeae62276a97f862","since":"2027-01-04T09:00:00Z"}]'
    tiersecret/setup: '{"format":1,"sources":[{"url":"file"},{"url":"aws-sm://tenant-a","account":"123456789012","region":"eu-west-1"}],"names":{"secret":"{tenant}-{app}-info","key":"SPRING_APPLICATION_JSON","env":"SPRING_APPLICATION_JSON","annotation":"saas/tier-secret-hash"},"immutable":true,"argocd":{"publishAs":"tenant-a","namespace":"argocd"}}'
type: Opaque
immutable: true
data:
  SPRING_APPLICATION_JSON: eyJhIjoxfQ==
