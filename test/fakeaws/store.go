// Package fakeaws is a fake of AWS Secrets Manager, with minimal Parameter Store, SQS and STS, for the real SDK.
// It verifies no signature, and serves the same secrets in every region.
package fakeaws

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The stages that Secrets Manager moves by itself.
const (
	CurrentStage  = "AWSCURRENT"
	PreviousStage = "AWSPREVIOUS"
)

// DefaultAccount owns the secrets of a new Store.
const DefaultAccount = "123456789012"

// minCreationInterval keeps two creation times distinct, although the SDK may round one down by a millisecond.
const minCreationInterval = 2 * time.Millisecond

// Store holds secrets, and is the http.Handler that serves them.
type Store struct {
	// SQS handles the requests to SQS. It may be replaced before the first one.
	SQS http.Handler

	mu        sync.Mutex
	account   string
	secrets   map[string]*secret
	denied    map[string]bool
	throttled int

	parameterLimiter *rate.Limiter
	sessionDuration  time.Duration
	keyExpiries      map[string]time.Time
}

type secret struct {
	versions []version         // oldest first
	stages   map[string]string // stage to version id
	deleted  bool
}

type version struct {
	id      string
	created time.Time
	value   value
}

// value is a version's content, with the protocol's field names. Exactly one field is set.
type value struct {
	SecretString *string `json:",omitempty"`
	SecretBinary []byte  `json:",omitempty"`
}

// New returns an empty Store.
func New() *Store {
	return &Store{
		SQS: new(SQS), account: DefaultAccount, secrets: map[string]*secret{}, denied: map[string]bool{},
		sessionDuration: time.Hour, keyExpiries: map[string]time.Time{},
	}
}

// FormatVersionID returns the id of a secret's nth version, counted from 1. It is fixed so that output can be golden.
func FormatVersionID(n int) string { return fmt.Sprintf("%08d-0000-4000-8000-000000000000", n) }

// PutString makes text the secret's current version, creating the secret if necessary, and returns the version ID.
func (s *Store) PutString(name, text string) string { return s.PutStringWithID(name, "", text) }

// PutStringWithID is PutString with a version ID that the writer chooses, as Terraform does.
// An empty id means the default.
func (s *Store) PutStringWithID(name, id, text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addVersion(name, id, value{SecretString: &text})
}

// PutBinary is PutString for a SecretBinary.
func (s *Store) PutBinary(name string, data []byte) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addVersion(name, "", value{SecretBinary: data})
}

// SetStage moves a stage, such as CurrentStage, to a version.
func (s *Store) SetStage(name, stage, id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.secrets[name]
	if found == nil || found.findVersionIndex(id) < 0 {
		return fmt.Errorf("secret %q has no version %s", name, id)
	}
	found.setStage(stage, id)
	return nil
}

// ScheduleDeletion schedules a secret for deletion. PutString restores it.
func (s *Store) ScheduleDeletion(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.secrets[name] == nil {
		return fmt.Errorf("there is no secret %q", name)
	}
	s.secrets[name].deleted = true
	return nil
}

// ForceDelete deletes a secret, as at the end of its recovery window.
func (s *Store) ForceDelete(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.secrets, name)
}

// SetDenied sets whether requests for this name are denied. As in IAM, the secret need not exist.
func (s *Store) SetDenied(name string, denied bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.denied[name] = denied
}

// ThrottleRequests rejects the next n requests with ThrottlingException.
func (s *Store) ThrottleRequests(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.throttled = n
}

// SetAccount moves every secret to another account, which is how a change of credentials looks to a caller.
func (s *Store) SetAccount(account string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.account = account
}

func (s *Store) addVersion(name, id string, content value) string {
	if s.secrets[name] == nil {
		s.secrets[name] = &secret{stages: map[string]string{}}
	}
	found := s.secrets[name]
	// Creation times have millisecond precision, and are a client's only way to order versions.
	created := time.Now().Truncate(time.Millisecond)
	if n := len(found.versions); n > 0 && created.Sub(found.versions[n-1].created) < minCreationInterval {
		created = found.versions[n-1].created.Add(minCreationInterval)
	}
	id = cmp.Or(id, FormatVersionID(len(found.versions)+1))
	found.versions = append(found.versions, version{id: id, created: created, value: content})
	found.setStage(CurrentStage, id)
	found.deleted = false
	return id
}

func (s *secret) findVersionIndex(id string) int {
	return slices.IndexFunc(s.versions, func(v version) bool { return v.id == id })
}

func (s *secret) setStage(setStage, id string) {
	if old := s.stages[setStage]; setStage == CurrentStage && old != "" && old != id {
		s.stages[PreviousStage] = old
	}
	s.stages[setStage] = id
}

func (s *secret) listStages(id string) []string {
	var stages []string
	for stage, versionID := range s.stages {
		if versionID == id {
			stages = append(stages, stage)
		}
	}
	slices.Sort(stages)
	return stages
}
