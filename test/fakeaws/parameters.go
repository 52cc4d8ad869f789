package fakeaws

import (
	"fmt"
	"strings"

	"golang.org/x/time/rate"
)

// SetParameterRateLimit throttles GetParameter above requestsPerSecond, with a burst of one second.
func (s *Store) SetParameterRateLimit(requestsPerSecond int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parameterLimiter = rate.NewLimiter(rate.Limit(requestsPerSecond), requestsPerSecond)
}

// getParameter serves the newest version of a secret as the parameter of the same name.
func (s *Store) getParameter(c request) (any, *apiError) {
	if s.parameterLimiter != nil && !s.parameterLimiter.Allow() {
		return nil, newAPIError("ThrottlingException", "Rate exceeded")
	}
	name := strings.TrimPrefix(c.Name, "/")
	if s.secrets[name] == nil {
		return nil, newAPIError("ParameterNotFound", "")
	}
	versions := s.secrets[name].versions
	return map[string]map[string]any{"Parameter": {
		"ARN":     fmt.Sprintf("arn:aws:ssm:%s:%s:parameter/%s", c.region, s.account, name),
		"Value":   versions[len(versions)-1].value.SecretString,
		"Version": len(versions),
	}}, nil
}
