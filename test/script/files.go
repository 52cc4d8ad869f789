package script

import (
	"cmp"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

func writeTenant(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "DIR NAME [APPS] [KIND]")
	ts.Check(sample.Tenant{
		Name:     args[1],
		AppCount: parseInt(ts, getOptionalArg(args, 2, strconv.Itoa(sample.DefaultAppCount))),
		Kind:     sample.Kind(getOptionalArg(args, 3, string(sample.Rollout))),
	}.WriteFiles(ts.MkAbs(args[0])))
}

func replaceInFile(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "FILE OLD NEW")
	unescape := strings.NewReplacer(`\n`, "\n").Replace
	text, old := ts.ReadFile(args[0]), unescape(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not contain %q", args[0], old)
	}
	writeFile(ts, args[0], strings.ReplaceAll(text, old, unescape(args[2])))
}

// substituteVariables keeps references to unset variables, because manifests and documents contain dollar signs too.
func substituteVariables(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "FILE...")
	reference := regexp.MustCompile(`\$\w+|\$\{\w+\}`)
	for _, file := range args {
		writeFile(ts, file, reference.ReplaceAllStringFunc(ts.ReadFile(file), func(found string) string {
			return cmp.Or(ts.Getenv(strings.Trim(found, "${}")), found)
		}))
	}
}

func createRemote(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "")
	state := GetState(ts)
	remote, err := state.NewRemote(state.Context, ts.MkAbs("."))
	ts.Check(err)
	ts.Setenv("REMOTE", remote)
}

func storeStdout(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "NAME")
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

func writeFile(ts *testscript.TestScript, file, text string) {
	ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
}
