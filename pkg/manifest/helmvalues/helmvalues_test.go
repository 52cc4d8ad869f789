package helmvalues_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/helmvalues"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	oldHash = "aaaaaaaaaa01"
	newHash = "bbbbbbbbbb02"
)

func parseValues(t *testing.T, text string) *yamledit.Node {
	t.Helper()
	root, err := yamledit.ParseMapping("values.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// newValues returns the values of the app web, which is to get newHash.
func newValues(t *testing.T, text string, otherApps ...string) helmvalues.Values {
	t.Helper()
	scheme := naming.NewDefaultScheme()
	spec := naming.InjectionSpec{
		Scheme: scheme, Tenant: "t", App: "web", Secret: scheme.FormatImmutableName("t", "web", newHash), Hash: newHash,
	}
	return helmvalues.Values{
		Request:        workload.Request{InjectionSpec: spec, AcceptsEquivalents: true},
		Root:           parseValues(t, text),
		OtherApps:      otherApps,
		SecretNameKey:  []string{"configSecret"},
		AnnotationsKey: []string{"podAnnotations"},
	}
}

func applySteps(t *testing.T, text string, steps []helmvalues.Step) string {
	t.Helper()
	after, _, err := helmvalues.Apply("values.yaml", []byte(text), steps)
	if err != nil {
		t.Fatal(err)
	}
	return string(after)
}

// In each file, NAME and HASH are the app's, and must be all that changes.
func TestExistingInjectionIsUpdatedWithoutAProbe(t *testing.T) {
	const (
		source      = "{secretKeyRef: {name: NAME, key: SPRING_APPLICATION_JSON}}"
		entry       = "{name: SPRING_APPLICATION_JSON, valueFrom: " + source + "}"
		annotations = "podAnnotations: {saas/tier-secret-hash: HASH}\n"
	)
	otherApp := strings.NewReplacer("NAME", "t-api-info-aaaaaaaaaa", "HASH", oldHash).Replace
	for name, test := range map[string]struct {
		text      string
		otherApps []string
	}{
		"written by 5e37dcf": {text: "configSecret: NAME\npodAnnotations:\n  saas/tier-secret-hash: HASH\n"},
		"list":               {text: "extraEnv:\n- {name: A, value: a}\n- " + entry + "\n" + annotations},
		"map":                {text: "env:\n  SPRING_APPLICATION_JSON: {valueFrom: " + source + "}\n" + annotations},
		"map of sources":     {text: "envValueFrom:\n  SPRING_APPLICATION_JSON: " + source + "\n" + annotations},
		"envFrom":            {text: "envFrom: [{secretRef: {name: NAME}}, {secretRef: {name: other}}]\n" + annotations},
		"name":               {text: "extraEnvVarsSecret: NAME\ntiersecret:\n  " + annotations},
		"own references": {
			text: "env: [" + entry + "]\nsidecars: [{envFrom: [{secretRef: {name: NAME}}]}]\nexport: t-web-info\n" + annotations,
		},
		"shared, below the apps' names": {
			text:      "web:\n  env: [" + entry + "]\n  " + annotations + otherApp("api:\n  env: ["+entry+"]\n  "+annotations),
			otherApps: []string{"api"},
		},
		"shared, below other names": {
			text:      otherApp("back:\n  env: ["+entry+"]\n  "+annotations) + "front:\n  env: [" + entry + "]\n  " + annotations,
			otherApps: []string{"api"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := strings.NewReplacer("NAME", "t-web-info-aaaaaaaaaa", "HASH", oldHash).Replace(test.text)
			expected := strings.NewReplacer("NAME", "t-web-info-bbbbbbbbbb", "HASH", newHash).Replace(test.text)
			existing := newValues(t, before, test.otherApps...).ReadExisting()
			binding, isSufficient := existing.Reuse()
			if err := existing.CheckSecretNames(); err != nil || !isSufficient || existing.Injection.Hash != oldHash {
				t.Fatalf("got %v, %t, %+v and %v", binding, isSufficient, existing.Injection, err)
			}
			if diff := cmp.Diff(expected, applySteps(t, before, existing.ListSteps(binding))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCreatedListExtendsTheInheritedOne(t *testing.T) {
	const injected = `extraEnv: # tiersecret: extends the inherited list
- name: SPRING_APPLICATION_JSON
  valueFrom:
    secretKeyRef:
      name: t-web-info-bbbbbbbbbb
      key: SPRING_APPLICATION_JSON
`
	const ownEntry, comment = "- {name: OWN, value: x}\n", " # tiersecret: inherited\n"
	binding := helmvalues.Binding{{Path: []string{"extraEnv"}, Form: helmvalues.FormEnvList}}
	unmarked := strings.Replace(injected, " # tiersecret: extends the inherited list", "", 1)
	for name, test := range map[string]struct{ before, inherited, expected string }{
		"created":            {"", "[{name: A, value: a}]", injected + "- {name: A, value: a}" + comment},
		"first entry":        {injected, "[{name: A}]", injected + "- {name: A}" + comment},
		"removed entry":      {injected + "- {name: A}" + comment, "[]", injected},
		"the tenant's entry": {injected + "- {name: A}" + comment + ownEntry, "[{name: B}]", injected + ownEntry + "- {name: B}" + comment},
		"comment deleted":    {unmarked, "[{name: A}]", unmarked},
	} {
		values := newValues(t, test.before)
		values.Inherited = helmvalues.Layers{{Root: parseValues(t, "extraEnv: "+test.inherited)}}
		if diff := cmp.Diff(
			test.expected,
			applySteps(t, test.before, values.ReadExisting().ListSteps(binding)),
		); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestListCandidates(t *testing.T) {
	values := newValues(
		t,
		"environment: prod\nextraEnvVars: []\nextraVolumes: []\nworker: {image: a}\nenvoy: []\nconfigSecret: {a: b}\n",
	)
	templates := []helmvalues.Template{
		{Text: []byte("{{ ($.Values.app).envFrom }} {{ $component.podAnnotations }} {{ .Values.environment.env }}")},
		{Prefix: []string{"sub"}, Text: []byte("{{ .Values.env }} {{ .Values.extraEnvVarsSecret }}")},
	}
	const expected = "[[app.envFrom extraEnvVars podAnnotations sub.env sub.extraEnvVarsSecret worker.podAnnotations] [sub.env] [sub.env]]"
	if actual := fmt.Sprint(values.ListCandidates(templates)); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestBindSelectsOnlyValuesOfTheApp(t *testing.T) {
	web := helmvalues.Reader{Workload: "Deployment/web", Name: "main", Image: "web"}
	worker := helmvalues.Reader{Workload: "Deployment/worker", Name: "main", Image: "web"}
	cache := helmvalues.Reader{Workload: "Deployment/cache", Name: "main", Image: "redis"}
	sidecar := helmvalues.Reader{Workload: "Deployment/web", Name: "proxy", Image: "envoy"}
	newEffect := func(name string, form helmvalues.Form, others ...helmvalues.Reader) helmvalues.Effect {
		return helmvalues.Effect{
			Key:       helmvalues.Key{Path: []string{name}, Form: form},
			Receivers: []helmvalues.ContainerID{web.ContainerID},
			Readers:   append(others, web),
		}
	}
	env, envFrom := newEffect("env", helmvalues.FormEnvList), newEffect("envFrom", helmvalues.FormEnvFromList)
	for name, test := range map[string]struct {
		effects         []helmvalues.Effect
		sharesManifests bool
		expected        string
	}{
		"env before envFrom":          {effects: []helmvalues.Effect{envFrom, env, newEffect("podAnnotations", helmvalues.FormAnnotations)}, expected: "[env podAnnotations]"},
		"annotations of the database": {effects: []helmvalues.Effect{env, newEffect("podAnnotations", helmvalues.FormAnnotations, cache)}, expected: "[env tiersecret.podAnnotations]"},
		"list of the database":        {effects: []helmvalues.Effect{newEffect("env", helmvalues.FormEnvList, cache)}, expected: "[]"},
		"list of a sidecar":           {effects: []helmvalues.Effect{newEffect("env", helmvalues.FormEnvList, sidecar), envFrom}, expected: "[envFrom tiersecret.podAnnotations]"},
		"list of the app's worker":    {effects: []helmvalues.Effect{newEffect("env", helmvalues.FormEnvList, worker)}, expected: "[env tiersecret.podAnnotations]"},
		"list of another app":         {effects: []helmvalues.Effect{newEffect("env", helmvalues.FormEnvList, worker)}, sharesManifests: true, expected: "[]"},
		"name that is taken":          {effects: []helmvalues.Effect{newEffect("envSecret", helmvalues.FormSecretName)}, expected: "[]"},
	} {
		values := newValues(t, "envSecret: other")
		values.Request.Selector.SharesManifests = test.sharesManifests
		binding, gap := values.Bind(
			test.effects,
			[]workload.Container{{Workload: web.Workload, Name: web.Name, Image: web.Image}},
		)
		if actual := fmt.Sprint(binding); actual != test.expected || (gap == nil) != (len(binding) > 0) {
			t.Errorf("%s: got %s and %v, expected %s", name, actual, gap, test.expected)
		}
	}
}
