metadata:
  name: tenant-a-eu
  namespace: tiersecret
  labels:
    app.kubernetes.io/managed-by: tiersecret
    tiersecret/tenant: tenant-a
data:
  format: "1"
  published.json: |
    {
      "tenant": "tenant-a",
      "namespace": "a",
      "namespaceUID": "00000000-0000-4000-8000-000000000001",
      "names": {
        "secret": "{tenant}-{app}-info",
        "key": "SPRING_APPLICATION_JSON",
        "env": "SPRING_APPLICATION_JSON",
        "annotation": "saas/tier-secret-hash"
      },
      "apps": {
        "api": {},
        "web": {
          "secret": "tenant-a-web-info",
          "hash": "015abd7f5cc57a2dd94b7590f04ad8084273905ee33ec5cebeae62276a97f862",
          "pending": true
        }
      }
    }
