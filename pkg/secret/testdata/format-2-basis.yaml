metadata:
  name: tenant-a-web-info-015abd7f5c
  labels:
    app.kubernetes.io/managed-by: tiersecret
    tiersecret/tenant: tenant-a
    tiersecret/app: web
  annotations:
    tiersecret/hash: 015abd7f5cc57a2dd94b7590f04ad8084273905ee33ec5cebeae62276a97f862
    tiersecret/basis: ns-a/7
    tiersecret/source-version: file,v2
    tiersecret/history: '[{"hash":"015abd7f5cc57a2dd94b7590f04ad8084273905ee33ec5cebeae62276a97f862","since":"2027-01-04T09:00:00Z"}]'
type: Opaque
immutable: true
data:
  SPRING_APPLICATION_JSON: eyJhIjoxfQ==
