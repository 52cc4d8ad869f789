package script

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// printPodConfig resolves the variables and the subPath mounts of a workload's first container as the kubelet does.
// It returns an error if a Secret or one of its keys is missing.
func printPodConfig(ts *testscript.TestScript, args []string) error {
	ValidateArgs(ts, args, "RESOURCE NS NAME")
	state := GetState(ts)
	var pod corev1.PodSpec
	if err := decodeQuery(state, parseRef(args), "{.spec.template.spec}", &pod); err != nil {
		return err
	}
	newSecretRef := func(name string) testenv.Ref {
		return testenv.Ref{Resource: "secrets", Namespace: args[1], Name: name}
	}
	container, entries := pod.Containers[0], map[string][]byte{}
	var err error
	for _, source := range container.EnvFrom {
		if err = decodeQuery(state, newSecretRef(source.SecretRef.Name), "{.data}", &entries); err != nil {
			return err
		}
	}
	for _, variable := range container.Env {
		if entries[variable.Name] = []byte(variable.Value); variable.ValueFrom != nil {
			ref := variable.ValueFrom.SecretKeyRef
			if entries[variable.Name], err = readSecretValue(state, newSecretRef(ref.Name), ref.Key); err != nil {
				return err
			}
		}
	}
	for _, mount := range container.VolumeMounts {
		index := slices.IndexFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
		entries[mount.MountPath], err = readSecretValue(
			state, newSecretRef(pod.Volumes[index].Secret.SecretName), mount.SubPath,
		)
		if err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintf(ts.Stdout(), "%s=%s\n", name, entries[name])
	}
	return nil
}

func decodeQuery(state *State, ref testenv.Ref, jsonPath string, target any) error {
	text, err := state.Suite.Cluster.Query(state.Context, ref, jsonPath)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), target)
}
