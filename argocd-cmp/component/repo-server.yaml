apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      # Only the sidecar gets a token, from its own volume.
      automountServiceAccountToken: false
      containers:
      # Named first so that it stays first, where kubectl and JSON patches expect it.
      - name: argocd-repo-server
        env:
        - {name: ARGOCD_ASK_PASS_SOCK, value: /var/run/askpass/askpass.sock}
        volumeMounts:
        - {name: tiersecret-askpass, mountPath: /var/run/askpass}
      - name: tiersecret
        image: tiersecret-cmp
        command: [/var/run/argocd/argocd-cmp-server]
        env:
        - {name: ARGOCD_ASK_PASS_SOCK, value: /var/run/askpass/askpass.sock}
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
        - {name: ssh-known-hosts, mountPath: /app/config/ssh, readOnly: true}
        - {name: tiersecret-askpass, mountPath: /var/run/askpass}
        - {name: tiersecret-tmp, mountPath: /tmp}
        - {name: tiersecret-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      volumes:
      # Holds the socket through which git in the sidecar requests a repository's credentials.
      - name: tiersecret-askpass
        emptyDir: {}
      # Not the repo-server's /tmp, which holds its clones of every repository.
      - name: tiersecret-tmp
        emptyDir: {}
      - name: tiersecret-token
        projected:
          sources:
          - serviceAccountToken: {path: token, expirationSeconds: 3600}
          - configMap:
              name: kube-root-ca.crt
              items: [{key: ca.crt, path: ca.crt}]
