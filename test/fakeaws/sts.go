package fakeaws

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// ValidMFACode is the only MFA code that AssumeRole accepts.
const ValidMFACode = "123456"

// serveSTS implements AssumeRole and AssumeRoleWithWebIdentity, which use the query protocol.
// Every role can be assumed.
func (s *Store) serveSTS(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/xml")
	if strings.Contains(r.Header.Get("Authorization"), "//sts/") {
		writeSTSError(w, "SignatureDoesNotMatch", "Credential should be scoped to a valid region.")
		return
	}
	if r.FormValue("SerialNumber") != "" && r.FormValue("TokenCode") != ValidMFACode {
		writeSTSError(w, "AccessDenied", "MultiFactorAuthentication failed with invalid MFA one time pass code.")
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key, expiry := fmt.Sprint("session", len(s.keyExpiries)), time.Now().Add(s.sessionDuration).Truncate(time.Second)
	s.keyExpiries[key] = expiry
	fmt.Fprintf(
		w,
		`<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[3]s</AccessKeyId><SecretAccessKey>test</SecretAccessKey>
		<SessionToken>test</SessionToken><Expiration>%[2]s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
		r.FormValue("Action"),
		expiry.UTC().Format(time.RFC3339),
		key,
	)
}

func writeSTSError(w http.ResponseWriter, code, message string) {
	w.WriteHeader(http.StatusForbidden)
	fmt.Fprintf(w, `<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>`, code, message)
}

// SetSessionDuration sets the lifetime of the credentials that STS issues later. It is one hour by default.
func (s *Store) SetSessionDuration(duration time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessionDuration = duration
}

// ExpireAccessKey rejects every later request that is signed with the key, except those to STS.
func (s *Store) ExpireAccessKey(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keyExpiries[key] = time.Now()
}

func (s *Store) isExpired(r *http.Request) bool {
	_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	key, _, _ := strings.Cut(scope, "/")
	s.mu.Lock()
	defer s.mu.Unlock()
	expiry, isKnown := s.keyExpiries[key]
	return isKnown && time.Now().After(expiry)
}
