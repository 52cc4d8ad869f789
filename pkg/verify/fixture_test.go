package verify

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

const (
	secretName = "t-web-info-0123456789"
	hash       = "0123456789abcdef"
)

// fixture is the app "web", whose Deployment has the expected hash and one pod.
type fixture struct {
	t        *testing.T
	change   Change
	options  Options
	now      time.Time
	workload workloadstate.Object
	pods     []workloadstate.Object
	// The remaining fields are those of an observation, or of what it is evaluated from.
	application status.Application
	listErr     error
	replacedBy  map[string]int

	// otherObjects are those of further apps.
	otherObjects []workloadstate.Object
	// outcome is that of each check that is due, at once. If it is empty, the run does not end. runs lists them.
	outcome Outcome
	runs    []string

	evaluator *evaluator
}

func newTemplate(hash, image string) workloadstate.Template {
	names := naming.NewDefaultScheme()
	return workloadstate.Template{
		Annotations: map[string]string{names.Annotation: hash},
		Variables:   []workloadstate.Variable{{Container: "web", Name: names.Env, Secret: secretName}},
		Images:      []string{image},
	}
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, now: time.Unix(1e9, 0), options: Options{Timeout: 15 * time.Minute, BakeTime: time.Minute}}
	f.change = Change{
		Injections:    state.Injections{"web": {Secret: secretName, Hash: hash}},
		Baseline:      state.Baseline{Images: state.GroupByApp(map[string][]string{"web": {"web:1"}})},
		FormatCommand: func(name string) string { return name },
	}
	f.workload = workloadstate.Object{
		Kind:     workloadstate.KindDeployment,
		Name:     "web",
		Template: newTemplate(hash, "web:1"),
		Replicas: 1,
		Phase:    workloadstate.PhaseComplete,
	}
	f.addPod("web-1")
	return f
}

// addPod adds a pod that has just become ready.
func (f *fixture) addPod(name string) {
	container := workloadstate.Container{Name: "web", Started: f.now, Ready: true, HasReadinessProbe: true}
	f.pods = append(f.pods, workloadstate.Object{
		Kind:             workloadstate.KindPod,
		Name:             name,
		Template:         f.workload.Template,
		Owner:            f.workload.Ref,
		Ready:            true,
		ReadinessChanged: f.now,
		Containers:       []workloadstate.Container{container},
	})
}

func (f *fixture) getContainer() *workloadstate.Container { return &f.pods[0].Containers[0] }

func (f *fixture) setUnready() { f.pods[0].Ready, f.getContainer().Ready = false, false }

func (f *fixture) crash() {
	f.setUnready()
	*f.getContainer() = workloadstate.Container{Name: "web", CrashLooping: true, RestartCount: 1, Cause: "exit code 1"}
}

// loadPod replaces the pod's status with one that a real kubelet wrote, and sets the clock to 30 s after its last event.
func (f *fixture) loadPod(path string) {
	f.t.Helper()
	data, err := os.ReadFile(path)
	var pod corev1.Pod
	if err = cmp.Or(err, yaml.Unmarshal(data, &pod)); err != nil {
		f.t.Fatal(err)
	}
	object, err := workloadstate.Convert(&pod)
	if err != nil {
		f.t.Fatal(err)
	}
	object.Ref, object.Template, object.Owner = f.pods[0].Ref, f.workload.Template, f.workload.Ref
	f.pods[0], f.now = object, object.ReadinessChanged
	for _, container := range object.Containers {
		f.now = slices.MaxFunc([]time.Time{f.now, container.Started}, time.Time.Compare)
	}
	f.now = f.now.Add(30 * time.Second)
}

// observeAfter advances the clock, and returns the app's result. The first call starts the verification.
func (f *fixture) observeAfter(duration time.Duration) AppResult {
	if f.evaluator == nil {
		f.evaluator = newEvaluator(f.change, f.options, f.now)
	}
	f.now = f.now.Add(duration)
	var apps []status.AppInput
	for _, name := range slices.Sorted(maps.Keys(f.change.Injections)) {
		apps = append(
			apps,
			status.AppInput{Name: name, Injection: f.change.Injections[name], Application: f.application},
		)
	}
	in := status.Input{
		Tenant:         "t",
		Names:          naming.NewDefaultScheme(),
		Now:            f.now,
		Apps:           apps,
		Objects:        slices.Concat(f.pods, f.otherObjects, []workloadstate.Object{f.workload}),
		PodsListFailed: f.listErr != nil,
		FormatCommand:  f.change.FormatCommand,
	}
	observed := observation{now: f.now, apps: status.Evaluate(in), err: f.listErr, replacedBy: f.replacedBy}
	f.evaluator.update(observed)
	for _, m := range f.evaluator.startDueChecks(f.now) {
		f.runs = append(f.runs, m.check.Name+" "+m.scope.App)
		if f.outcome != "" {
			m.record(Sample{Outcome: f.outcome, Detail: "has the outcome " + string(f.outcome)}, f.now)
		}
	}
	f.evaluator.update(observed)
	return f.evaluator.getResult()[0]
}

// expectAfter expects the verdict, or the verdict and its cause, and texts in the detail or the note.
func (f *fixture) expectAfter(duration time.Duration, expected string, texts ...string) {
	f.t.Helper()
	result := f.observeAfter(duration)
	if actual := strings.TrimSpace(string(result.Verdict) + " " + string(result.Cause)); actual != expected {
		f.t.Fatalf("got %q, expected %q: %s", actual, expected, result.Detail)
	}
	for _, text := range texts {
		if !strings.Contains(result.Detail+result.Note, text) {
			f.t.Errorf("%q lacks %q", result.Detail+result.Note, text)
		}
	}
}
