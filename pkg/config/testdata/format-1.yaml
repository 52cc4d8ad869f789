sources:
- aws-sm://platform
- {url: "aws-sm://plan-{plan}", optional: true}
- {url: "aws-ssm:///backends", group: backends, role: shared-role}
- aws-sm://{tenant}
role: role-{tenant}
plan: basic
context: prod
namespace: ns-{tenant}
repo: repos/{tenant}
appsDir: manifests
immutable: true
names: {secret: "{app}-config", key: config.json, env: CONFIG, annotation: example.com/hash}
argocd: {context: hub, namespace: cd, publishAs: "{tenant}-eu"}
git: {remote: upstream, branch: live}
groups:
  backends: [api]
tenants:
- a
- name: b
  source: b.json
  context: other
  apps: [web]
  immutable: false
  argocd: false
