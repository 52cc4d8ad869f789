package naming

import "slices"

// Injection is the pair of values that a pod template carries for an app. The zero value means no injection.
type Injection struct {
	Secret string `json:"secret,omitempty"`
	Hash   string `json:"hash,omitempty"`
}

// InjectionSpec is the desired injection of one app, with the names needed to locate it in a manifest.
type InjectionSpec struct {
	Scheme Scheme
	// FormerSchemes are the schemes that the tenant used earlier. An injection made under one of them is replaced.
	FormerSchemes []Scheme
	Tenant        string
	Namespace     string
	App           string
	// Secret and Hash are empty for an app with no config, whose injection is removed.
	Secret string
	Hash   string
	// Projection is that of the payload with Hash.
	Projection Projection
	JobPins    JobPins
}

// JobPin is the Secret that a Job was created with, and keeps so that it does not run again.
type JobPin struct {
	Secret     string     `json:"secret"`
	Projection Projection `json:"projection,omitzero"`
}

// JobPins has an app's pins by the name of the Job. A hook, or a Job that may run again, ignores its pin.
type JobPins map[string]JobPin

// ListSecrets returns the names of the pinned Secrets, in no order.
func (p JobPins) ListSecrets() []string {
	var names []string
	for _, pin := range p {
		names = append(names, pin.Secret)
	}
	return names
}

// GetInjection returns the spec's Secret and hash.
func (s InjectionSpec) GetInjection() Injection { return Injection{Secret: s.Secret, Hash: s.Hash} }

// HasConfig reports whether the app is to be injected.
func (s InjectionSpec) HasConfig() bool { return s.Secret != "" }

// Owns reports whether secretName is the app's fixed name or one of its immutable names, under Scheme or FormerSchemes.
func (s InjectionSpec) Owns(secretName string) bool {
	return slices.ContainsFunc(s.ListSchemes(), func(scheme Scheme) bool {
		return scheme.Owns(s.Tenant, s.App, secretName)
	})
}

// ListSchemes returns Scheme, followed by FormerSchemes.
func (s InjectionSpec) ListSchemes() []Scheme { return append([]Scheme{s.Scheme}, s.FormerSchemes...) }
