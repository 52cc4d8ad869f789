package script

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const defaultDataKey = "SPRING_APPLICATION_JSON"

func readSecretValue(state *State, ref testenv.Ref, key string) ([]byte, error) {
	secrets, err := state.Suite.Cluster.Get(state.Context, ref)
	if err != nil {
		return nil, err
	}
	encoded, found, _ := unstructured.NestedString(secrets[0].Object, "data", key) // the API server validates the type
	if !found {
		return nil, fmt.Errorf("secret %s has no key %s", ref.Name, key)
	}
	return base64.StdEncoding.DecodeString(encoded)
}

func printSecretValue(ts *testscript.TestScript, args []string) error {
	ValidateArgs(ts, args, "NS SECRET [KEY]")
	value, err := readSecretValue(
		GetState(ts),
		testenv.Ref{Resource: "secrets", Namespace: args[0], Name: args[1]},
		getOptionalArg(args, 2, defaultDataKey),
	)
	if err == nil {
		fmt.Fprintf(ts.Stdout(), "%s\n", value)
	}
	return err
}

// printWorkloadValue prints the value that a new pod of the workload would read. It returns an error
// if the hash on the pod template is not the hash of that value.
func printWorkloadValue(ts *testscript.TestScript, args []string) error {
	ValidateArgs(ts, args, "RESOURCE NS NAME")
	const keyRefPath = `{.spec.template.spec.containers[*].env[?(@.name=="` + defaultDataKey + `")].valueFrom.secretKeyRef`
	state := GetState(ts)
	text, err := state.Suite.Cluster.Query(state.Context, parseRef(args),
		keyRefPath+".name} "+keyRefPath+".key} {.spec.template.metadata.annotations.saas/tier-secret-hash}")
	if err != nil {
		return err
	}
	var secretName, key, templateHash string
	if _, err := fmt.Sscan(text, &secretName, &key, &templateHash); err != nil {
		return fmt.Errorf("%s %s has no complete injection, only %q: %w", args[0], args[2], text, err)
	}
	value, err := readSecretValue(state, testenv.Ref{Resource: "secrets", Namespace: args[1], Name: secretName}, key)
	if err != nil {
		return err
	}
	if valueHash := fmt.Sprintf("%x", sha256.Sum256(value)); valueHash != templateHash {
		return fmt.Errorf(
			"%s %s has hash %s, but the value of Secret %s has hash %s",
			args[0],
			args[2],
			templateHash,
			secretName,
			valueHash,
		)
	}
	fmt.Fprintf(ts.Stdout(), "%s\n", value)
	return nil
}
