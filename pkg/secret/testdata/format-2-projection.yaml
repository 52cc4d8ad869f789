metadata:
  name: tenant-a-web-info
  labels:
    app.kubernetes.io/managed-by: tiersecret
    tiersecret/tenant: tenant-a
    tiersecret/app: web
  annotations:
    tiersecret/hash: a24b7276e452e684359eb616784740abd368b6763fd8138a570228c74d6fd026
    tiersecret/source-version: v1,v2
    tiersecret/history: '[{"hash":"a24b7276e452e684359eb616784740abd368b6763fd8138a570228c74d6fd026","since":"2027-01-04T09:00:00Z"}]'
    tiersecret/projection: '{"format":"env","variables":["A"],"files":["/etc/b.p12"]}'
type: Opaque
data:
  A: MQ==
  file.etc.b.p12: AP8=
