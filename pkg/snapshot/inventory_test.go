package snapshot_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

var names = naming.NewDefaultScheme()

// buildObject returns the app's Secret in tenant t. number is its value, its time and the revision of its basis.
func buildObject(t *testing.T, app string, number int) *corev1.Secret {
	t.Helper()
	value := payload.Payload{JSON: sensitive.New(fmt.Appendf(nil, `{"n":%d}`, number))}
	object, err := secret.Write{
		Name:   names.FormatImmutableName("t", app, value.ComputeHash()),
		Tenant: "t",
		App:    app,
		Key:    names.Key,
		Hash:   value.ComputeHash(),
		Basis:  secret.Basis{Namespace: "t", Revision: number},
		Since:  time.Unix(int64(number), 0),
	}.BuildObject(nil, value)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func newSecret(t *testing.T, app string, number int) *secret.Observed {
	t.Helper()
	return secret.NewDecoder(names.Key).Decode(buildObject(t, app, number))
}

// newListedSecret is newSecret without the payload.
func newListedSecret(t *testing.T, app string, number int) *secret.Observed {
	t.Helper()
	observed, _ := secret.NewDecoder(names.Key).DecodeMetadata(&buildObject(t, app, number).ObjectMeta)
	observed.Hash = observed.RecordedHash
	return observed
}

func newInventory(secrets ...*secret.Observed) snapshot.Inventory {
	return snapshot.NewInventory("t", []naming.Scheme{names}, secrets)
}

func TestInventoryListsNewestFirst(t *testing.T) {
	first, second, third := newSecret(t, "web", 1), newSecret(t, "web", 2), newSecret(t, "web", 3)
	inventory := newInventory(second, third, newSecret(t, "api", 2), first)
	if actual := inventory.List("web"); !slices.Equal(actual, []*secret.Observed{third, second, first}) {
		t.Errorf("List returned %v", actual)
	}
	if inventory.GetCurrent("web") != third || inventory.GetCurrent("absent") != nil {
		t.Error("GetCurrent did not return the newest Secret, or nil")
	}
	if actual := inventory.GetNewestBasis(); actual.Revision != 3 {
		t.Errorf("GetNewestBasis returned %v", actual)
	}
	if !inventory.HasHeld("web", first.Hash) || inventory.HasHeld("api", first.Hash) {
		t.Error("HasHeld is not limited to the app's Secrets")
	}
}

func TestInventoryFindsOtherSecretsOnlyByName(t *testing.T) {
	for name, change := range map[string]func(*secret.Observed){
		"unmanaged":      func(observed *secret.Observed) { observed.Tenant, observed.App = "", "" },
		"another tenant": func(observed *secret.Observed) { observed.Tenant = "u" },
		"a copy":         func(observed *secret.Observed) { observed.Name = "backup" },
	} {
		observed := newSecret(t, "web", 1)
		change(observed)
		inventory := newInventory(observed)
		if !inventory.IsEmpty() || inventory.ExpectsState() || inventory.Get(observed.Name) != observed {
			t.Errorf("%s: the inventory has the apps %v", name, inventory.ListApps())
		}
	}
}

func TestReplaceDoesNotModifyInventory(t *testing.T) {
	listed, deleted, downloaded := newListedSecret(t, "web", 1), newListedSecret(t, "api", 1), newSecret(t, "web", 1)
	original := newInventory(listed, deleted)
	replaced := original.Replace([]string{listed.Name, deleted.Name}, []*secret.Observed{downloaded})
	if replaced.GetCurrent("web") != downloaded || !slices.Equal(replaced.ListApps(), []string{"web"}) {
		t.Errorf("the result has the apps %v, and for web %v", replaced.ListApps(), replaced.List("web"))
	}
	if original.GetCurrent("web") != listed || original.GetCurrent("api") != deleted {
		t.Error("the original was modified")
	}
}
