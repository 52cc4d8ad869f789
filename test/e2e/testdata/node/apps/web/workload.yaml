# The process exits if its value has one of the markers below. A script inserts probes before the last line.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      nodeName: localhost
      hostNetwork: true
      dnsPolicy: Default
      containers:
      - name: web
        image: localhost/busybox:1
        command:
        - sh
        - -c
        - |
          trap 'exit 143' TERM
          case $SPRING_APPLICATION_JSON in
          *EXIT_EARLY*) sleep 3 ;;
          *EXIT_LATE*) sleep 30 ;;
          *) sleep 86400 ;;
          esac &
          wait
          exit 1
        imagePullPolicy: Never
