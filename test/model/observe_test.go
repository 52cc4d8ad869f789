package model

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	dataKey     = "SPRING_APPLICATION_JSON"
	statePrefix = "tiersecret.state."
)

// injection is the Secret name and the hash that are delivered to an app.
type injection struct{ Secret, Hash string }

// observation is a tenant's actual state.
type observation struct {
	// injections maps each app to its injection in the remote branch or in the published ConfigMap.
	injections map[string]injection
	// content is read from the Secrets in injections.
	content content
	// keyOrders has the key order of each app's value.
	keyOrders map[string]keyOrder
	// secretHashes maps the name of each app Secret to the hash of its value.
	secretHashes map[string]string
}

// observeFleet reads each tenant's state, and checks the invariants that hold even after an interrupted run.
func (f *fixture) observeFleet() map[string]observation {
	f.t.Helper()
	var manifests map[string]string
	if f.delivery == deliveryGit {
		manifests = f.readRemoteFiles()
	}
	observations := map[string]observation{}
	for _, name := range f.tenantNames {
		injections := f.parseManifests(name, manifests)
		if f.delivery == deliveryPlugin {
			published, err := f.readPublishedInjections(f.t.Context(), name)
			f.requireNoError(err)
			injections = published
		}
		observations[name] = f.observeTenant(name, injections)
	}
	return observations
}

func (f *fixture) observeTenant(name string, injections map[string]injection) observation {
	f.t.Helper()
	observed := observation{
		injections: injections, content: content{}, keyOrders: map[string]keyOrder{}, secretHashes: map[string]string{},
	}
	values := f.readAppSecrets(name)
	for secret, value := range values {
		observed.secretHashes[secret] = fmt.Sprintf("%x", sha256.Sum256(value))
	}
	for app, injected := range injections {
		if observed.secretHashes[injected.Secret] != injected.Hash {
			f.t.Fatalf("Secret %s is delivered, but is missing or lacks the hash %s", injected.Secret, injected.Hash)
		}
		var object map[string]any
		f.requireNoError(json.Unmarshal(values[injected.Secret], &object))
		observed.content.addLeaves(app, "", object)
		order, err := parseKeyOrder(values[injected.Secret])
		f.requireNoError(err)
		observed.keyOrders[app] = order
	}
	return observed
}

// readAppSecrets returns the values by Secret name. It also checks the state Secret and the unmanaged one.
func (f *fixture) readAppSecrets(tenantName string) map[string][]byte {
	f.t.Helper()
	secrets, err := f.core.Secrets(tenantName).List(f.t.Context(), metav1.ListOptions{})
	f.requireNoError(err)
	values, unmanagedVersion := map[string][]byte{}, ""
	for _, secret := range secrets.Items {
		f.requireNoCanary("the metadata of "+secret.Name, fmt.Sprint(secret.Labels, secret.Annotations))
		switch secret.Name {
		case statePrefix + tenantName:
			f.requireNoCanary(secret.Name, fmt.Sprintf("%s", secret.Data))
		case tenantName + unmanagedSuffix:
			unmanagedVersion = secret.ResourceVersion
		default:
			values[secret.Name] = secret.Data[dataKey]
		}
	}
	if unmanagedVersion != f.unmanagedVersions[tenantName] {
		f.t.Fatalf("the unmanaged Secret of %s was written or deleted", tenantName)
	}
	return values
}

// parseManifests returns the tenant's injections, and checks that its manifests differ only on injected lines.
func (f *fixture) parseManifests(tenantName string, manifests map[string]string) map[string]injection {
	f.t.Helper()
	injectedLines := regexp.MustCompile(`(?m)^ *(annotations:|saas/tier-secret-hash: "?(?P<hash>\w+)"?|env:|` +
		`- name: SPRING_\w+|valueFrom:|secretKeyRef:|name: (?P<secret>\S+-info-\w+)|key: SPRING_\w+)\n`)
	injections := map[string]injection{}
	for name, text := range manifests {
		app := path.Base(path.Dir(name))
		if name != getManifestPath(tenantName, app) {
			continue
		}
		if injectedLines.ReplaceAllString(text, "") != renderManifest(app) {
			f.t.Fatalf("%s changed outside the injected lines:\n%s", name, text)
		}
		var injected injection
		for _, match := range injectedLines.FindAllStringSubmatch(text, -1) {
			injected.Hash += match[injectedLines.SubexpIndex("hash")]
			injected.Secret += match[injectedLines.SubexpIndex("secret")]
		}
		if injected != (injection{}) {
			injections[app] = injected
		}
	}
	return injections
}

func (f *fixture) readRemoteFiles() map[string]string {
	files := map[string]string{}
	archive := tar.NewReader(strings.NewReader(f.runGit("--git-dir", f.remote, "archive", "main")))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		f.requireNoError(err)
		text, err := io.ReadAll(archive)
		f.requireNoError(err)
		files[header.Name] = string(text)
	}
}

// readPublishedInjections returns an error if the ConfigMap contains a value.
func (e *environment) readPublishedInjections(ctx context.Context, tenantName string) (map[string]injection, error) {
	configMap, err := e.core.ConfigMaps(publishedNamespace).Get(ctx, tenantName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var published struct{ Apps map[string]injection }
	err = json.Unmarshal([]byte(configMap.Data["published.json"]), &published)
	return published.Apps, errors.Join(err, checkNoCanary("the published ConfigMap", configMap.String()))
}
