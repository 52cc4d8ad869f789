# One Application for each directory under apps/ in a tenant's repo.
# Run `kubectl tiersecret apply tenant-a --argocd` first: the plugin renders no app that has not been published.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: tenant-a
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
  - git:
      repoURL: https://git.example.com/tenants/tenant-a.git
      revision: main
      directories:
      - path: apps/*
  template:
    metadata:
      name: "tenant-a-{{ .path.basename }}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/tenants/tenant-a.git
        targetRevision: main
        path: "{{ .path.path }}"
        # The tenant is the destination namespace and the app is the directory's name,
        # unless the parameters `tenant` and `app` say otherwise.
        plugin:
          name: tiersecret
      destination:
        server: https://kubernetes.default.svc
        namespace: tenant-a
      syncPolicy:
        automated:
          prune: true
          selfHeal: true
