package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// infrastructureNames are the images of well-known servers and sidecars, which read no tenant's settings. A prefix
// would also match an app such as kafka-consumer, so each is a whole name.
const infrastructureNames = proxyNames + `
activemq akhq alertmanager alloy aws-dynamodb-local cassandra clickhouse-server cockroach consul couchdb
dynamodb-local elasticsearch etcd filebeat fluent-bit fluentd grafana grafana-loki grafana-oss grafana-tempo influxdb
jaeger kafka kafka-exporter kafka-ui keycloak kibana kube-prometheus kube-prometheus-stack kube-state-metrics
localstack logstash loki mailhog mariadb memcached minio mongo mongodb mongodb-exporter mongodb_exporter mysql
mysqld-exporter nats neo4j nginx-ingress node-exporter opensearch opentelemetry-collector
opentelemetry-collector-contrib otel-lgtm pgadmin4 postgres postgres-exporter postgresql prometheus promtail rabbitmq
rabbitmq-exporter redis redis-exporter redis_exporter reloader schema-registry solr tempo traefik valkey vault zipkin
zookeeper`

const proxyNames = "cloud-sql-proxy envoy gce-proxy haproxy nginx nginx-unprivileged oauth2-proxy pgbouncer proxyv2"

// imageVariantPattern matches the vendor's prefix in cp-kafka, and the version in mariadb-103-centos7.
var imageVariantPattern = regexp.MustCompile(`^cp-|-\d.*$`)

func isInfrastructureName(name string) bool {
	return slices.Contains(strings.Fields(infrastructureNames), imageVariantPattern.ReplaceAllString(name, ""))
}

func isInfrastructureImage(image string) bool {
	return isInfrastructureName(path.Base(image)) || strings.HasSuffix(image, "jaegertracing/all-in-one")
}

// isInfrastructure reports whether a workload from a source of this kind runs a well-known server.
func isInfrastructure(w workload.Workload, kind appdir.Kind) bool {
	images := w.ListImages()
	if len(images) == 0 {
		return false
	}
	name := path.Base(images[0])
	if !isInfrastructureImage(images[0]) { // it may be a custom build of one, such as shop-mysql or orders-db
		isServerName := isInfrastructureName(w.Name) || strings.HasSuffix(w.Name, "-db")
		return isServerName && workload.ContainsName(name, w.Name)
	}
	if name == "nginx" && kind == appdir.KindHelm && !workload.ContainsName(w.Name, name) {
		return false // it is the default image in a chart from helm create
	}
	// A proxy can precede the app's container, whereas a database precedes its own sidecars.
	mayBeSidecar := slices.Contains(strings.Fields(proxyNames), name)
	return !mayBeSidecar ||
		!slices.ContainsFunc(images, func(image string) bool { return !isInfrastructureImage(image) })
}

// listServices returns the workloads that are neither Jobs nor infrastructure.
func listServices(workloads []workload.Workload, kind appdir.Kind) []workload.Workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w workload.Workload) bool {
		return w.HasUnknownKind() || strings.HasSuffix(w.Kind, "Job") || isInfrastructure(w, kind)
	})
}
