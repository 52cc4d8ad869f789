package script

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

func runKubeCommand(ts *testscript.TestScript, negated bool, args []string) {
	ValidateArgs(ts, args, "VERB ARGS...")
	switch err := runKubeVerb(ts, args[0], args[1:]); {
	case !negated:
		ts.Check(err)
	case err == nil:
		ts.Fatalf("unexpected success")
	default:
		fmt.Fprintln(ts.Stderr(), err)
	}
}

func runKubeVerb(ts *testscript.TestScript, verb string, args []string) error {
	state := GetState(ts)
	ctx, cluster := state.Context, state.Suite.Cluster
	switch verb {
	case "create-namespace":
		for _, name := range args {
			ts.Check(cluster.CreateNamespace(ctx, name))
		}
		return nil
	case "apply":
		ValidateArgs(ts, args, "FILE|DIR [NS]")
		return cluster.Apply(ctx, getOptionalArg(args, 1, "default"), readManifests(ts, args[0]))
	case "delete":
		ValidateArgs(ts, args, "RESOURCE NS TARGET")
		return cluster.Delete(ctx, parseRef(args))
	case "patch":
		ValidateArgs(ts, args, "RESOURCE NS TARGET JSON")
		return cluster.Patch(ctx, parseRef(args[:3]), args[3])
	case "patch-status":
		ValidateArgs(ts, args, "RESOURCE NS TARGET JSON")
		return cluster.Patch(ctx, parseRef(args[:3]), args[3], "status")
	case "get":
		ValidateArgs(ts, args, "RESOURCE NS [TARGET] JSONPATH")
		text, err := cluster.Query(ctx, parseRef(args[:len(args)-1]), args[len(args)-1])
		printLine(ts, text)
		return err
	case "wait":
		return waitForMatch(ts, args)
	case "get-value":
		return printSecretValue(ts, args)
	case "get-workload-value":
		return printWorkloadValue(ts, args)
	case "get-pod-config":
		return printPodConfig(ts, args)
	case "set-user":
		return setUser(ts, args)
	default:
		ts.Fatalf("kube has no verb %q", verb)
		return nil
	}
}

func waitForMatch(ts *testscript.TestScript, args []string) error {
	ValidateArgs(ts, args, "RESOURCE NS [TARGET] JSONPATH REGEX")
	state, last := GetState(ts), len(args)-1
	pattern, err := regexp.Compile("(?m)" + args[last])
	ts.Check(err)
	return testenv.WaitUntil(state.Context, func(ctx context.Context) error {
		text, err := state.Suite.Cluster.Query(ctx, parseRef(args[:last-1]), args[last-1])
		if err == nil && !pattern.MatchString(text) {
			return fmt.Errorf("%q does not match %#q", text, args[last])
		}
		return err
	})
}

func setUser(ts *testscript.TestScript, args []string) error {
	state := GetState(ts)
	if slices.Equal(args, []string{"admin"}) {
		return state.SetCredentials(state.Suite.Cluster.Admin)
	}
	ValidateArgs(ts, args, "NS SERVICEACCOUNT")
	account, err := state.Suite.Cluster.CreateServiceAccountCredentials(state.Context, args[0], args[1])
	if err != nil {
		return err
	}
	return state.SetCredentials(account)
}

// parseRef parses RESOURCE NS [TARGET].
func parseRef(args []string) testenv.Ref {
	target := getOptionalArg(args, 2, "")
	if strings.Contains(target, "=") {
		return testenv.Ref{Resource: args[0], Namespace: args[1], Selector: target}
	}
	return testenv.Ref{Resource: args[0], Namespace: args[1], Name: target}
}

// readManifests returns a file, or all YAML files under a directory as one stream.
func readManifests(ts *testscript.TestScript, name string) string {
	if info, err := os.Stat(ts.MkAbs(name)); err != nil || !info.IsDir() {
		return ts.ReadFile(name)
	}
	var documents []string
	ts.Check(filepath.WalkDir(ts.MkAbs(name), func(path string, _ fs.DirEntry, err error) error {
		if extension := filepath.Ext(path); extension == ".yaml" || extension == ".yml" {
			documents = append(documents, ts.ReadFile(path))
		}
		return err
	}))
	return strings.Join(documents, "\n---\n")
}

// printLine terminates text with a newline, as the golden files of a script are.
func printLine(ts *testscript.TestScript, text string) {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	fmt.Fprint(ts.Stdout(), text)
}

func getOptionalArg(args []string, index int, fallback string) string {
	if index < len(args) {
		return args[index]
	}
	return fallback
}
