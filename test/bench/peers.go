package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const dataKey = "SPRING_APPLICATION_JSON"

// peers are the absolute paths of other products' files. A comparison is omitted if its paths are empty.
type peers struct{ operator, operatorCRDs, vaultPlugin string }

func (p *peers) addFlags() {
	addPathFlag := func(path *string, name, usage string) {
		flag.Func(name, usage, func(value string) (err error) {
			*path, err = filepath.Abs(value)
			return err
		})
	}
	addPathFlag(&p.operator, "external-secrets", "the `binary` of External Secrets Operator, with the AWS provider")
	addPathFlag(&p.operatorCRDs, "external-secrets-crds", "the `file` with its CustomResourceDefinitions")
	addPathFlag(&p.vaultPlugin, "argocd-vault-plugin", "the `binary` of argocd-vault-plugin")
}

func (p *peers) validate() error {
	if (p.operator == "") != (p.operatorCRDs == "") {
		return errors.New("-external-secrets and -external-secrets-crds must be given together")
	}
	return nil
}

// readValue returns the value in a Secret.
func (b *bench) readValue(namespace, name string) string {
	encoded, err := b.cluster.Query(
		b.ctx, testenv.Ref{Resource: "secrets", Namespace: namespace, Name: name}, "{.data."+dataKey+"}",
	)
	b.recordError(err)
	value, err := base64.StdEncoding.DecodeString(encoded)
	b.recordError(err)
	return string(value)
}

// listSecretNames returns the immutable Secret names in rendered manifests.
func listSecretNames(manifests string) []string {
	return regexp.MustCompile(`[\w-]+-info-[0-9a-f]{10}`).FindAllString(manifests, -1)
}

// parseAppName returns the app in one of the results of listSecretNames.
func parseAppName(tenant, secretName string) string {
	return strings.TrimPrefix(secretName[:strings.LastIndex(secretName, "-info-")], tenant+"-")
}

// assertEqualValues compares JSON texts regardless of key order and escaping.
func (b *bench) assertEqualValues(description, productValue, peerValue string) {
	var expected, actual map[string]any
	if errors.Join(
		json.Unmarshal([]byte(productValue), &expected),
		json.Unmarshal([]byte(peerValue), &actual),
	) != nil ||
		!reflect.DeepEqual(expected, actual) {
		b.recordError(
			fmt.Errorf(
				"%s: the peer's value of %d bytes differs from the product's value of %d bytes",
				description,
				len(peerValue),
				len(productValue),
			),
		)
	}
}
