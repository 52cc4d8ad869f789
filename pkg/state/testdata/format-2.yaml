metadata:
  annotations:
    tiersecret/setup: '{"format":2,"names":{"secret":"tiersecret.state.{tenant}"}}'
    tiersecret/state: '{"format":2,"config":{"sources":[{"source":{"url":"file"},"group":[]},{"source":{"url":"aws-sm://platform","account":"123456789012","region":"eu-west-1"},"group":["api"],"pin":"stage=stable"},{"source":{"url":"aws-sm://own","account":"123456789012","region":"eu-west-1"}}],"names":{"secret":"{tenant}-{app}-info","key":"SPRING_APPLICATION_JSON","env":"SPRING_APPLICATION_JSON","annotation":"saas/tier-secret-hash"},"immutable":true,"appImmutable":{"db":false},"argocd":{"publishAs":"tenant-a","namespace":"argocd","server":"https://hub.example.com"}},"formerNames":[{"secret":"{tenant}-{app}-info","key":"config.json","env":"SPRING_APPLICATION_JSON","annotation":"saas/tier-secret-hash"}],"formerApps":["old"],"holds":{"sources":[{"source":{"url":"aws-sm://own","account":"123456789012","region":"eu-west-1"},"rejectedVersions":["t2"],"version":"t1"}],"apps":{"apps":["api","web"],"sources":[{"source":{"url":"aws-sm://platform","account":"123456789012","region":"eu-west-1"},"version":"p1"},{"source":{"url":"aws-sm://own","account":"123456789012","region":"eu-west-1"},"version":"t1"}]}},"latest":{"number":3,"digest":"dc3c67a85b698d5532c57da63b4669e42ec174ebf1ba5a9e0b78da1ae314c23e","pending":true}}'
  labels:
    app.kubernetes.io/managed-by: tiersecret
    tiersecret/app: tiersecret.state
    tiersecret/tenant: tenant-a
  name: tiersecret.state.tenant-a
stringData:
  revisions.json: '[{"number":2,"time":"2027-01-04T09:00:00Z","cause":"update","sources":[{"source":{"url":"aws-sm://own","account":"123456789012","region":"eu-west-1"},"version":"t2","hasCommonKeys":true}],"apps":[{"secret":"tenant-a-{app}-info-0000000002","hash":"0000000002000000000000000000000000000000000000000000000000000002","apps":["api","web"]},{"apps":["docs"]}],"deliveries":["argocd"]},{"number":3,"time":"2027-01-04T10:00:00Z","cause":"rollback","sources":[{"source":{"url":"aws-sm://platform","account":"123456789012","region":"eu-west-1"},"version":"p1"},{"source":{"url":"aws-sm://own","account":"123456789012","region":"eu-west-1"},"version":"t1"}],"apps":[{"secret":"tenant-a-{app}-info-0000000001","hash":"0000000001000000000000000000000000000000000000000000000000000001","apps":["a","web"]}],"rollbackFrom":2,"rollbackTo":1,"pending":true}]'
type: tiersecret/state
