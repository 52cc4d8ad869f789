package secret

import (
	"cmp"
	"encoding/json/v2"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Format1Annotation holds the tenant's configuration on every Secret of format 1.
// Format 2 keeps the configuration in the state Secret, and removes this annotation from each Secret that it writes.
const Format1Annotation = "tiersecret/setup"

// Format1Config is the content of Format1Annotation. It is read for migration and never written.
type Format1Config struct {
	// Format is 1, or 0 if the annotation is not valid JSON.
	Format  int `json:"format"`
	Sources []struct {
		URL     string `json:"url"`
		Account string `json:"account"`
		Region  string `json:"region"`
	} `json:"sources"`
	Names     naming.Scheme `json:"names"`
	Immutable bool          `json:"immutable"`
	ArgoCD    struct {
		PublishAs string `json:"publishAs"`
		Namespace string `json:"namespace"`
	} `json:"argocd"`
	// FormerNames is set on an orphan that was created before Names changed.
	FormerNames naming.Scheme `json:"formerNames"`
}

// GetSecretScheme returns the scheme under which the annotated Secret was created.
func (c *Format1Config) GetSecretScheme() naming.Scheme { return cmp.Or(c.FormerNames, c.Names) }

func parseFormat1Config(text string) *Format1Config {
	if text == "" {
		return nil
	}
	var config Format1Config
	if json.Unmarshal([]byte(text), &config) != nil {
		return &Format1Config{}
	}
	return &config
}
