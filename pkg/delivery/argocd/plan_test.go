package argocd

import (
	"context"
	"encoding/json/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

type entryMap = map[string]published.Entry

func newEntry(hash string) published.Entry { return published.Entry{Secret: "s-" + hash, Hash: hash} }

func parseApplication(t *testing.T, name, specMembers string) cluster.Application {
	t.Helper()
	var application cluster.Application
	text := `{"metadata":{"name":"` + name + `"},"spec":{"destination":{"namespace":"ns"},` + specMembers + `}}`
	if err := json.Unmarshal([]byte(text), &application); err != nil {
		t.Fatal(err)
	}
	return application
}

// newObservation returns tenant a, which has an Application for the app web. Its ConfigMap exists unless entries is nil.
// The list of Applications is cached, so nothing is requested from a server.
func newObservation(t *testing.T, kind operation.Kind, entries entryMap) *observation {
	t.Helper()
	tenant := config.Tenant{
		Name: "a", Namespace: "ns", Names: naming.NewDefaultScheme(), ArgoCD: &config.ArgoCD{PublishAs: "ns"},
	}
	o := &observation{tenant: tenant, client: &cluster.Client{Server: "hub"}, namespaceUID: "uid"}
	o.session = &session{operation: operation.Operation{Kind: kind}}
	o.listObjects = func(context.Context, string, ...string) ([]workloadstate.Object, error) { return nil, nil }
	index := applicationIndex{}
	index.add(parseApplication(t, "a-web", `"source":{"path":"apps/web","plugin":{"name":"tiersecret"}}`))
	_, err := o.session.applications.Get(
		o.client.ArgoCD(""),
		func() (applicationIndex, error) { return index, nil },
	)
	if err != nil {
		t.Fatal(err)
	}
	if entries == nil {
		return o
	}
	content, err := json.Marshal(
		published.ConfigMap{Tenant: "a", Namespace: "ns", NamespaceUID: "uid", Names: tenant.Names, Apps: entries},
	)
	if err != nil {
		t.Fatal(err)
	}
	o.configMap, err = published.Decode("ns", &corev1.ConfigMap{
		Labels: map[string]string{secret.ManagedByLabel: secret.Manager},
		Data:   map[string]string{"format": "1", "published.json": string(content)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// newRequest asks for the hash "new" for the app web.
func newRequest(o *observation) delivery.Request {
	spec := naming.InjectionSpec{Scheme: o.tenant.Names, App: "web", Secret: "s-new", Hash: "new"}
	return delivery.Request{Operation: o.session.operation, Apps: []string{"web"}, Specs: []naming.InjectionSpec{spec}}
}

func TestPlanListsEntryChanges(t *testing.T) {
	current, outdated, pending := newEntry("new"), newEntry("old"), newEntry("new")
	pending.Pending = true
	for name, testCase := range map[string]struct {
		kind     operation.Kind
		entries  entryMap
		modify   func(*observation, *delivery.Request)
		expected []string
	}{
		"no ConfigMap":         {operation.Apply, nil, nil, []string{"publish web", "first delivery"}},
		"a current entry":      {operation.Apply, entryMap{"web": current}, nil, nil},
		"an outdated entry":    {operation.Apply, entryMap{"web": outdated}, nil, []string{"publish web", "rollout"}},
		"an empty entry":       {operation.Apply, entryMap{"web": {}}, nil, []string{"publish web", "rollout", "first delivery"}},
		"a pending entry":      {operation.Apply, entryMap{"web": pending}, nil, []string{"refresh web", "rollout"}},
		"a read-only kind":     {operation.Stamp, entryMap{"web": outdated}, nil, nil},
		"a former app":         {operation.Apply, entryMap{"web": current, "old": outdated}, nil, nil},
		"a former app, pruned": {operation.Sync, entryMap{"web": current, "old": outdated}, nil, []string{"remove old"}},
		"a former app with an Application": {
			operation.Offboard, entryMap{"web": current},
			func(_ *observation, request *delivery.Request) { request.Apps, request.Specs = nil, nil },
			[]string{"web is no longer an app, but keeps its entry while Application a-web exists"},
		},
		"apps outside Only": {
			operation.Sync, entryMap{"web": current, "old": pending},
			func(_ *observation, request *delivery.Request) { request.Operation.Only = []string{"web"} }, nil,
		},
		"other names": {
			operation.Apply, entryMap{"web": current},
			func(o *observation, _ *delivery.Request) { o.configMap.Names.Env = "CONFIG" },
			[]string{"publish web", "rollout"},
		},
		"a re-created namespace": {
			operation.Restore, entryMap{"web": current},
			func(o *observation, _ *delivery.Request) { o.namespaceUID = "other" }, []string{"rebind "},
		},
	} {
		o := newObservation(t, testCase.kind, testCase.entries)
		request := newRequest(o)
		if testCase.modify != nil {
			testCase.modify(o, &request)
		}
		before := o.configMap.Clone().Apps
		planned, err := o.Plan(t.Context(), request)
		actual := planned.Warnings
		for _, change := range slices.Concat(planned.Changes, planned.Removals) {
			actual = append(actual, change.Action+" "+change.ID.Name)
		}
		if planned.Rollouts["web"] {
			actual = append(actual, "rollout")
		}
		if planned.FirstDeliveries["web"] {
			actual = append(actual, "first delivery")
		}
		if !slices.Equal(actual, testCase.expected) || err != nil {
			t.Errorf("%s: got %q and %v, expected %q", name, actual, err, testCase.expected)
		}
		if (planned.Publication != nil) != planned.HasChanges() || !cmp.Equal(before, o.configMap.Clone().Apps) {
			t.Errorf("%s: Plan modified the observation, or returned the Publication %v", name, planned.Publication)
		}
	}
}

func TestPlanRejectsAnotherServerUnlessTheGuardIsLifted(t *testing.T) {
	o := newObservation(t, operation.Apply, nil)
	request := newRequest(o)
	request.Recorded.Config.ArgoCD.Server = "former"
	if _, err := o.Plan(t.Context(), request); err == nil || !strings.Contains(err.Error(), "was published on former") {
		t.Errorf("got %v", err)
	}
	request.Operation.LiftedGuards = []operation.Guard{operation.GuardConfig}
	if planned, err := o.Plan(t.Context(), request); err != nil || planned.NewServer != "hub" {
		t.Errorf("got the NewServer %q and %v", planned.NewServer, err)
	}
}

func TestValidateOwner(t *testing.T) {
	for name, testCase := range map[string]struct {
		kind                            operation.Kind
		tenant, namespace, namespaceUID string
		isAccepted                      bool
	}{
		"the owner":                       {operation.Apply, "a", "ns", "uid", true},
		"another tenant":                  {operation.Restore, "b", "ns", "uid", false},
		"another namespace":               {operation.Restore, "a", "other", "uid", false},
		"another cluster":                 {operation.Apply, "a", "ns", "other", false},
		"a restore in another cluster":    {operation.Restore, "a", "ns", "other", true},
		"offboarding in another cluster":  {operation.Offboard, "a", "ns", "other", false},
		"offboarding a deleted namespace": {operation.Offboard, "a", "ns", "", true},
	} {
		o := newObservation(t, testCase.kind, entryMap{})
		o.tenant.Name, o.tenant.Namespace, o.namespaceUID = testCase.tenant, testCase.namespace, testCase.namespaceUID
		if err := o.validateOwner(); (err == nil) != testCase.isAccepted {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestApplicationIndex(t *testing.T) {
	newSource := func(path, parameters string) string {
		return `{"path":"` + path + `","plugin":{"name":"tiersecret","parameters":[` + parameters + `]}}`
	}
	web, api := newSource("apps/web", ""), newSource("apps/api", "")
	for specMembers, expected := range map[string][]string{
		`"source":` + web: {"ns/web"},
		`"source":{"path":"apps/web","plugin":{"name":"x"}}`:                                       nil,
		`"source":` + web + `,"sources":[` + api + `]`:                                             {"ns/api"},
		`"sources":[` + web + `,` + api + `,` + web + `]`:                                          {"ns/api", "ns/web"},
		`"source":` + newSource("x", `{"name":"apps","array":["a","b"]}`):                          {"ns/a", "ns/b"},
		`"source":` + newSource("x", `{"name":"tenant","string":"t"},{"name":"app","string":"a"}`): {"t/a"},
	} {
		index := applicationIndex{}
		index.add(parseApplication(t, "name", specMembers))
		var actual []string
		for key, byApp := range index {
			for app, applications := range byApp {
				actual = append(actual, slices.Repeat([]string{key.publishedName + "/" + app}, len(applications))...)
			}
		}
		if slices.Sort(actual); !slices.Equal(actual, expected) {
			t.Errorf("%s: got %q, expected %q", specMembers, actual, expected)
		}
	}
}
