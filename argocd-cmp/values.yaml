# Adds the sidecar to the argo-cd Helm chart. Put your own image below, and apply rbac.yaml too.
# Helm replaces lists, so merge these by hand if you already set extraContainers or volumes.
repoServer:
  # Only the sidecar gets a token, from its own volume.
  automountServiceAccountToken: false
  serviceAccount:
    name: argocd-repo-server # as in rbac.yaml, whatever the release is called
  extraContainers:
  - name: tiersecret
    image: tiersecret-cmp
    command: [/var/run/argocd/argocd-cmp-server]
    securityContext:
      runAsNonRoot: true
      runAsUser: 999
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
    resources:
      requests: {cpu: 10m, memory: 128Mi}
    volumeMounts:
    - {name: var-files, mountPath: /var/run/argocd, readOnly: true}
    - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
    - {name: tiersecret-tmp, mountPath: /tmp}
    - {name: tiersecret-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  volumes:
  # Not the repo-server's /tmp, which holds its clones of every repo.
  - name: tiersecret-tmp
    emptyDir: {}
  - name: tiersecret-token
    projected:
      sources:
      - serviceAccountToken: {path: token, expirationSeconds: 3600}
      - configMap:
          name: kube-root-ca.crt
          items: [{key: ca.crt, path: ca.crt}]
