package resolve_test

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// normalizeKey converts a variable's name to its key path, so that one expectation serves every format.
func normalizeKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", ".")) }

func flattenJSON(leaves map[string]string, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			flattenJSON(leaves, strings.TrimPrefix(path+"."+name, "."), member)
		}
		if len(value) == 0 {
			leaves[path] = "{}"
		}
	case []any:
		leaves[path] = strings.ReplaceAll(strings.Trim(fmt.Sprint(value), "[]"), " ", ",")
	default:
		leaves[path] = fmt.Sprint(value)
	}
}

// readDeliveredLeaves returns what a pod of the app would get: the content of the Secret that Git names.
func (f *fixture) readDeliveredLeaves(app string) (map[string]string, error) {
	injection, leaves := f.getDelivered()[app], map[string]string{}
	observed := f.decodeSecret(injection.Secret)
	if observed == nil || observed.Hash != injection.Hash {
		return nil, fmt.Errorf("no Secret holds the delivered hash of %s", app)
	}
	if data := observed.Value.JSON.Reveal(); len(data) > 0 {
		var root any
		if err := json.Unmarshal(data, &root); err != nil {
			return nil, err
		}
		flattenJSON(leaves, "", root)
	}
	for dataKey, content := range observed.Value.Entries {
		if dataKey == naming.FormatFileKey(certificatePath) {
			dataKey = certificatePath
		}
		leaves[normalizeKey(dataKey)] = string(content.Reveal())
	}
	for path, value := range leaves {
		leaves[path] = strings.TrimPrefix(value, canary)
	}
	return leaves, nil
}

// expectValues compares every key of every app with initialLeaves, after assignments as for assignLeaves.
// The assignment "app:path=value" applies to one app.
func expectValues(assignments ...string) step {
	return func(f *fixture) error {
		for _, app := range f.tenant.Apps {
			expected := map[string]string{}
			for _, assignment := range slices.Concat(initialLeaves, assignments) {
				if assignment = strings.TrimPrefix(assignment, app+":"); !strings.Contains(assignment, ":") {
					assignLeaves(expected, assignment)
				}
			}
			actual, err := f.readDeliveredLeaves(app)
			if err != nil {
				return err
			}
			if !maps.Equal(actual, expected) {
				return fmt.Errorf("%s has %v, expected %v", app, actual, expected)
			}
		}
		return nil
	}
}

// expectStableValues is expectValues, both now and after a sync. A second sync must then write nothing.
func expectStableValues(assignments ...string) step {
	return join(expectValues(assignments...), func(f *fixture) error {
		if err := join(sync(), expectValues(assignments...), expectNoWrite(sync()))(f); err != nil {
			return fmt.Errorf("after another sync: %w", err)
		}
		return nil
	})
}

func expectFormat(expected naming.Format) step {
	return func(f *fixture) error {
		for _, app := range f.tenant.Apps {
			if actual := f.decodeSecret(f.getDelivered()[app].Secret).Value.Projection.Format; actual != expected {
				return fmt.Errorf("%s has format %q, expected %q", app, actual, expected)
			}
		}
		return nil
	}
}

// expectHeld compares the recorded keys of all holds and apps with expected, which must be sorted.
func expectHeld(expected ...string) step {
	return func(f *fixture) error {
		recorded, err := f.readState()
		var actual []string
		for _, hold := range recorded.Holds {
			for _, held := range hold.Keys.ListAll() {
				actual = append(actual, normalizeKey(held.Key.String()))
			}
		}
		if actual = slices.Compact(slices.Sorted(slices.Values(actual))); !slices.Equal(actual, expected) {
			return fmt.Errorf("the held keys are %q, expected %q", actual, expected)
		}
		return err
	}
}

// expectReportedHold expects that the latest run reports one hold, with the description.
func expectReportedHold(expected string) step {
	return func(f *fixture) error {
		holds := f.last.plan.Subject.Holds
		if len(holds) != 1 || normalizeKey(holds[0].Describe()) != expected {
			return fmt.Errorf("the reported holds are %+v, expected %q", holds, expected)
		}
		return nil
	}
}

func expectUnreverted(expected ...string) step {
	return func(f *fixture) error {
		if actual := f.last.resolution.UnrevertedApps; !slices.Equal(actual, expected) {
			return fmt.Errorf("UnrevertedApps is %q, expected %q", actual, expected)
		}
		return nil
	}
}

// expectHashes expects that the newest commit has the injections of the one with the number. The first sync made 1.
func expectHashes(commitNumber int) step {
	return func(f *fixture) error {
		if actual, expected := f.getDelivered(), f.commits[commitNumber].injections; !maps.Equal(actual, expected) {
			return fmt.Errorf("the injections are %v, expected %v", actual, expected)
		}
		return nil
	}
}

func expectNoWrite(action step) step {
	return func(f *fixture) error {
		countBefore := f.writeCount
		if err := action(f); err != nil {
			return err
		}
		if f.writeCount != countBefore {
			return fmt.Errorf("got %d writes, expected none", f.writeCount-countBefore)
		}
		return nil
	}
}

func requireTexts(actual string, expectedTexts []string) error {
	for _, expected := range expectedTexts {
		if !strings.Contains(normalizeKey(actual), normalizeKey(expected)) {
			return fmt.Errorf("got %q, expected it to contain %q", actual, expected)
		}
	}
	return nil
}

// expectRejected expects that action writes nothing, and that its error and hint have each of texts.
func expectRejected(action step, texts ...string) step {
	return expectNoWrite(func(f *fixture) error {
		err := action(f)
		if err == nil {
			return errors.New("the command succeeded, expected an error")
		}
		return requireTexts(err.Error()+"\n"+usererror.GetHint(err), texts)
	})
}

// expectWarning expects that the latest run's warnings have each of texts.
func expectWarning(texts ...string) step {
	return func(f *fixture) error { return requireTexts(strings.Join(f.last.resolution.Warnings, "\n"), texts) }
}

// expectNoSourceRead expects that the latest run requested no source, at any version.
func expectNoSourceRead() step {
	return func(f *fixture) error {
		for _, request := range f.requests {
			if request.Tiers || len(request.Versions) > 0 || len(request.Histories) > 0 {
				return fmt.Errorf("the run made the request %+v", request)
			}
		}
		return nil
	}
}

// findLeak returns an error if a value is in what the latest run, which ended with runErr, prints or records.
func (f *fixture) findLeak(runErr error) error {
	encodedPlan, err := json.Marshal(f.last.plan)
	texts := []string{string(encodedPlan), fmt.Sprint(f.last.resolution.Warnings, f.last.resolution.Findings)}
	for _, part := range usererror.Split(runErr) {
		texts = append(texts, fmt.Sprint(part), usererror.GetHint(part))
	}
	for _, object := range f.secrets {
		texts = append(texts, fmt.Sprint(object.ObjectMeta))
	}
	if f.stateSecret != nil {
		texts = append(texts, fmt.Sprintf("%v %s", f.stateSecret.ObjectMeta, f.stateSecret.Data))
	}
	for _, text := range texts {
		if strings.Contains(text, canary) {
			return fmt.Errorf("a value is in %q", text)
		}
	}
	return err
}
