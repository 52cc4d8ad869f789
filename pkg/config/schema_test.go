package config

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

type schema struct {
	Properties  map[string]json.RawMessage `json:"properties"`
	Additional  *bool                      `json:"additionalProperties"`
	Definitions map[string]json.RawMessage `json:"definitions"`
}

func TestSchemaMatchesStructKeys(t *testing.T) {
	text, err := os.ReadFile("../../tiersecret.schema.json")
	var root schema
	if err != nil || json.Unmarshal(text, &root) != nil {
		t.Fatal("cannot read the schema", err)
	}
	root.Definitions["file"] = text
	for name, shape := range map[string]reflect.Type{
		"file": reflect.TypeFor[File](), "tenant": reflect.TypeFor[TenantEntry](), "tier": reflect.TypeFor[TierEntry](),
		"names": reflect.TypeFor[naming.Scheme](), "argocd": reflect.TypeFor[ArgoCDEntry](), "git": reflect.TypeFor[Git](),
		"rollout": reflect.TypeFor[RolloutEntry](), "wave": reflect.TypeFor[WaveEntry](), "mountedFile": reflect.TypeFor[FileEntry](),
		"healthCheck": reflect.TypeFor[HealthCheckEntry](), "prometheusCheck": reflect.TypeFor[PrometheusCheck](),
		"appOverride": reflect.TypeFor[AppOverride](), "helm": reflect.TypeFor[appdir.Helm](), "workloadKind": reflect.TypeFor[naming.WorkloadKind](),
		"notification": reflect.TypeFor[Notification](),
	} {
		var part schema
		err := json.Unmarshal(root.Definitions[name], &part)
		if err != nil || part.Additional == nil || *part.Additional {
			t.Errorf("%s is missing, or not strict: %v", name, err)
		}
		diff := cmp.Diff(
			slices.Sorted(maps.Keys(listKeyTypes(shape))),
			slices.Sorted(maps.Keys(part.Properties)),
		)
		if diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
