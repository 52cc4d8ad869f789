package faults

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	dataKey            = "SPRING_APPLICATION_JSON"
	publishedNamespace = "tiersecret"
)

// state is everything that a run can change.
type state struct {
	convergedState

	// SecretVersions are resourceVersions, by name.
	SecretVersions map[string]string
	// Commits are those of the remote, newest first.
	Commits   []string
	Refreshes map[string]int
	// StateVersion is the resourceVersion of the state Secret.
	StateVersion string
}

// convergedState is the part of a state that does not depend on the sequence of runs that produced it.
type convergedState struct {
	// Secrets maps each Secret's name to the hash of its data.
	Secrets map[string]string
	// Delivered is each app's injection in the remote or the published ConfigMap. Rendered is its injection in Argo
	// CD's last render.
	Delivered, Rendered map[string]injection
	Pending             map[string]bool
	// RemoteFiles and LocalFiles map paths to contents.
	RemoteFiles, LocalFiles map[string]string
	Recorded                recordedState
}

// observeState reads the current state. It fails the test if a value is in an annotation, a label or the published
// ConfigMap.
func (fx *tenantFixture) observeState() state {
	fx.t.Helper()
	s := state{
		SecretVersions: map[string]string{},
		Secrets:        map[string]string{},
		Delivered:      map[string]injection{},
		Pending:        map[string]bool{},
		LocalFiles:     fx.readLocalFiles(),
	}
	secrets, err := sharedSuite.core.Secrets(fx.tenant).List(fx.t.Context(), metav1.ListOptions{})
	fx.requireNoError(err)
	for _, secret := range secrets.Items {
		fx.assertNoCanary("the metadata of "+secret.Name, fmt.Sprint(secret.Labels, secret.Annotations))
		if secret.Name == fx.getStateName() {
			s.Recorded, s.StateVersion = fx.decodeRecordedState(&secret), secret.ResourceVersion
			continue
		}
		name := fx.stripTenantPrefix(secret.Name)
		s.Secrets[name], s.SecretVersions[name] = computeHash(secret.Data[dataKey]), secret.ResourceVersion
	}
	switch fx.delivery {
	case deliveryGit:
		s.RemoteFiles, s.Commits = fx.readRemoteFiles(), strings.Fields(
			fx.runGit("--git-dir", fx.remote, "rev-list", "main"),
		)
		for name, text := range s.RemoteFiles {
			s.Delivered[path.Base(path.Dir(name))] = parseInjection(text)
		}
	case deliveryPlugin:
		entries, err := fx.readPublishedEntries(fx.t.Context())
		fx.requireNoError(err)
		for app, entry := range entries {
			s.Delivered[app], s.Pending[app] = entry.injection, entry.Pending
		}
		s.Rendered, s.Refreshes = fx.argo.getSnapshot()
	case deliveryNone:
	}
	return s
}

// publishedEntry is one app's entry in the published ConfigMap.
type publishedEntry struct {
	injection

	Pending bool
}

func (fx *tenantFixture) readPublishedEntries(ctx context.Context) (map[string]publishedEntry, error) {
	configMap, err := sharedSuite.core.ConfigMaps(publishedNamespace).Get(ctx, fx.tenant, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	fx.assertNoCanary(
		"the published ConfigMap",
		fmt.Sprint(configMap.Labels, configMap.Annotations, configMap.Data, configMap.BinaryData),
	)
	var content struct{ Apps map[string]publishedEntry }
	err = json.Unmarshal([]byte(fx.stripTenantPrefix(configMap.Data["published.json"])), &content)
	return content.Apps, err
}

func parseInjection(manifest string) injection {
	return injection{
		Secret: regexp.MustCompile(`\w+-info(-[0-9a-f]{10})?`).FindString(manifest),
		Hash:   regexp.MustCompile(`[0-9a-f]{64}`).FindString(manifest),
	}
}

func (fx *tenantFixture) readRemoteFiles() map[string]string {
	files := map[string]string{}
	archive := tar.NewReader(strings.NewReader(fx.runGit("--git-dir", fx.remote, "archive", "main")))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		fx.requireNoError(err)
		if header.Typeflag == tar.TypeReg {
			text, err := io.ReadAll(archive)
			fx.requireNoError(err)
			files[header.Name] = fx.stripTenantPrefix(string(text))
		}
	}
}

func (fx *tenantFixture) readLocalFiles() map[string]string {
	files, directory := map[string]string{}, os.DirFS(fx.dir)
	fx.requireNoError(fs.WalkDir(directory, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(directory, name)
		files[name] = fx.stripTenantPrefix(string(text))
		return err
	}))
	return files
}
