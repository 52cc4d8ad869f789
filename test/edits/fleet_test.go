package edits

import (
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

// tenantNames has names that contain one another, and one that is a common word.
const tenantNames = `alder alder-eu aspen birch cedar cypress demo elm fir hazel holly juniper larch laurel linden maple
	oak olive pine poplar redwood rowan shop-1 shop-10 shop-2 spruce teak walnut willow yew`

// metadataText has the types that Spring Boot gives these keys. The keys under app have none, as with @Value.
const metadataText = `{"properties": [
	{"name": "server.port", "type": "java.lang.Integer"},
	{"name": "server.servlet.session.timeout", "type": "java.time.Duration"},
	{"name": "server.compression.enabled", "type": "java.lang.Boolean"},
	{"name": "spring.datasource.url", "type": "java.lang.String"},
	{"name": "spring.datasource.username", "type": "java.lang.String"},
	{"name": "spring.datasource.password", "type": "java.lang.String"},
	{"name": "spring.datasource.hikari.maximum-pool-size", "type": "java.lang.Integer"},
	{"name": "spring.datasource.hikari.minimum-idle", "type": "java.lang.Integer"},
	{"name": "spring.datasource.hikari.connection-timeout", "type": "java.lang.Long"},
	{"name": "spring.data.redis.host", "type": "java.lang.String"},
	{"name": "spring.data.redis.timeout", "type": "java.time.Duration"},
	{"name": "spring.mail.host", "type": "java.lang.String"},
	{"name": "spring.mail.port", "type": "java.lang.Integer"},
	{"name": "spring.servlet.multipart.max-file-size", "type": "org.springframework.util.unit.DataSize"},
	{"name": "logging.level", "type": "java.util.Map<java.lang.String,java.lang.String>"}
]}`

func listApps() []string { return []string{"batch", "billing", "portal", "search"} }

// setting is one key of a tenant's document. Its value is of a JSON type.
type setting struct {
	// block is empty for a common key.
	block, key string
	value      any
	// isOwn marks a value that belongs to its tenant, and hasUnit a duration or a size.
	isOwn, hasUnit bool
}

// tenant is a generated document.
type tenant struct {
	name     string
	settings []setting
	// isDotted writes each key as one dotted name, instead of nesting it.
	isDotted bool
}

func choose[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func generateToken(random *rand.Rand) string {
	return fmt.Sprintf("%s%016x", canary.Marker, random.Uint64())
}

// generateTenant varies what real tenants vary in: sizes, shared hosts, optional keys, spellings and nesting.
func generateTenant(random *rand.Rand, name string) tenant {
	database := fmt.Sprintf("jdbc:mysql://db%d.internal:3306/%s", random.IntN(4), strings.ReplaceAll(name, "-", "_"))
	poolKey := choose(random, "maximumPoolSize", "maximum-pool-size")
	settings := []setting{
		{key: "server.port", value: 8080},
		{key: "server.compression.enabled", value: choose(random, true, false)},
		{key: "server.servlet.session.timeout", value: choose(random, "30m", "8h", "PT1H"), hasUnit: true},
		{key: "spring.datasource.username", value: name + "_app", isOwn: true},
		{key: "spring.datasource.password", value: generateToken(random), isOwn: true},
		{key: "spring.datasource.hikari." + poolKey, value: choose[any](random, 10, 20, 50, "10")},
		{key: "spring.datasource.hikari.connectionTimeout", value: 30000, hasUnit: true},
		{key: "spring.data.redis.host", value: fmt.Sprintf("redis%d.cache.internal", random.IntN(3))},
		{key: "spring.data.redis.timeout", value: choose[any](random, "2s", "500ms", 2000), hasUnit: true},
		{key: "spring.mail.host", value: "smtp.mail.example.com"},
		{key: "spring.mail.port", value: choose(random, 25, 587)},
		{key: "spring.servlet.multipart.maxFileSize", value: choose(random, "10MB", "1GB"), hasUnit: true},
		{key: "logging.level.root", value: choose(random, "info", "warn")},
		{key: "app.baseUrl", value: "https://" + name + ".app.example.com", isOwn: true},
		{key: "app.bucket", value: "files-" + name + "-prod", isOwn: true},
		{key: "app.signingKey", value: generateToken(random), isOwn: true},
		{key: "app.customerNumber", value: fmt.Sprint(100000 + random.IntN(900000)), isOwn: true},
		{key: "app.locale", value: choose(random, "en", "ja", "de")},
		{key: "app.origins", value: []string{"https://" + name + ".example.com"}, isOwn: true},
		{key: "app.tokenLifetime", value: choose(random, "15m", "1h"), hasUnit: true},
		{key: "feature.invoices", value: choose(random, true, false)},
		{key: "feature.export", value: choose[any](random, true, false, "true")},
		{block: "portal, search", key: "spring.datasource.url", value: database, isOwn: true},
		{block: "billing", key: "spring.datasource.url", value: database + "_billing", isOwn: true},
		{block: "billing", key: "payment.apiKey", value: generateToken(random), isOwn: true},
		{block: "billing", key: "payment.retries", value: choose(random, 3, 5)},
		{block: "batch", key: "job.threads", value: choose(random, 2, 4, 8)},
		{block: "batch", key: "job.chunkSize", value: choose(random, "64MB", "256MB"), hasUnit: true},
	}
	if random.IntN(3) == 0 {
		settings = append(settings, setting{key: "sso.issuer", value: "https://login.example.com/" + name, isOwn: true})
	}
	if random.IntN(2) == 0 {
		settings = append(settings, setting{key: "feature.preview", value: true})
	}
	return tenant{name, settings, random.IntN(5) == 0}
}

func (t tenant) renderDocument() []byte {
	root := map[string]any{}
	for _, s := range t.settings {
		keys := strings.Split(s.key, ".")
		if t.isDotted {
			keys = []string{s.key}
		}
		if s.block != "" {
			keys = append([]string{"_perApp", s.block}, keys...)
		}
		object := root
		for _, key := range keys[:len(keys)-1] {
			child, exists := object[key].(map[string]any)
			if !exists {
				child = map[string]any{}
				object[key] = child
			}
			object = child
		}
		object[keys[len(keys)-1]] = s.value
	}
	text, err := json.Marshal(root, json.Deterministic(true))
	if err != nil {
		panic(err) // the values are of JSON types
	}
	return text
}
