{{- /* A Helm template for the formats env and file. stamp sets configSecret and podAnnotations in the values.
Selecting the entries by the annotation lets a rollback cross formats. */}}
{{- $format := dig "podAnnotations" "tiersecret/format" "" .Values.AsMap }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata:
      labels: {app: api}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      containers:
      - name: main
        image: api
      {{- if eq $format "env" }}
        envFrom: [{secretRef: {name: {{ quote .Values.configSecret }}}}]
      {{- else if eq $format "file" }}
        volumeMounts: [{name: tiersecret, mountPath: /config/app.json, subPath: file.config.app.json, readOnly: true}]
      volumes: [{name: tiersecret, secret: {secretName: {{ quote .Values.configSecret }}}}]
      {{- end }}
