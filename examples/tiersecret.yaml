# yaml-language-server: $schema=../tiersecret.schema.json
# A fleet in one repo, with one directory per tenant. Every key is optional.
sources:
- aws-sm://platform
- aws-sm://plan-{plan}
- {url: "aws-sm://backends", group: backends, optional: true}
- aws-sm://{tenant}

groups:
  backends: [sp-back, hmpg-back, mo-back]

plan: basic
context: prod
repo: tenants/{tenant}
tenantFolders: tenants/{tenant}

# Only the tenants that differ need an entry.
tenants:
- name: tenant-b
  plan: premium
