apiVersion: apps/v1
kind: Deployment
metadata: {name: tiersecret, namespace: tiersecret-watch}
spec:
  replicas: 2 # every write is conditional, so replicas need no leader
  selector:
    matchLabels: {app.kubernetes.io/name: tiersecret}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tiersecret}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      serviceAccountName: tiersecret
      shareProcessNamespace: true # the pause container reaps the processes that git detaches
      terminationGracePeriodSeconds: 60 # a write in flight can take --request-timeout
      securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: tiersecret
        image: tiersecret-cmp
        # Each start clones anew. With an init container, a restart would keep a lock file or an invalid config.
        command:
        - sh
        - -ec
        - rm -rf checkout; git clone --quiet -- "$REPOSITORY_URL" checkout; cd checkout; exec "$0" "$@"
        args: [kubectl-tiersecret, sync, --all, --watch, --sqs-queue-url=$(QUEUE_URL), "--metrics-address=:9090", --output=json]
        workingDir: /tmp
        envFrom:
        - configMapRef: {name: tiersecret}
        env:
        - {name: GIT_SSH_COMMAND, value: ssh -i /git/identity -o UserKnownHostsFile=/git/known_hosts -o BatchMode=yes -o ConnectTimeout=10}
        ports:
        - {name: metrics, containerPort: 9090}
        startupProbe:
          httpGet: {path: /healthz, port: metrics}
          periodSeconds: 2
          failureThreshold: 150
        readinessProbe:
          httpGet: {path: /healthz, port: metrics}
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          periodSeconds: 30
          timeoutSeconds: 5
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 512Mi} # git, Kustomize and Helm run in this container too
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
        - {name: git, mountPath: /git, readOnly: true}
      volumes:
      - {name: tmp, emptyDir: {}}
      # The keys are identity, an SSH key that may push, and known_hosts.
      - {name: git, secret: {secretName: tiersecret-git, defaultMode: 0440}}
