package fakeaws

import (
	"fmt"
	"regexp"
	"strings"
)

// arnSuffix replaces the six random characters at the end of a secret's ARN.
const arnSuffix = "-AbCdEf"

// identity is the part that every response has.
type identity struct {
	ARN  string
	Name string
}

func (s *Store) newIdentity(region, name string) identity {
	return identity{
		ARN:  fmt.Sprintf("arn:aws:secretsmanager:%s:%s:secret:%s%s", region, s.account, name, arnSuffix),
		Name: name,
	}
}

// findSecret finds the secret that a call names, by name, ARN or partial ARN.
func (s *Store) findSecret(c request) (*secret, identity, *apiError) {
	name, account, visible := c.SecretID, s.account, true
	if arn := strings.SplitN(c.SecretID, ":", 7); len(arn) == 7 && arn[0] == "arn" {
		// As in AWS, any such suffix is treated as the random suffix, even in a partial ARN.
		suffix := regexp.MustCompile(`-[[:alnum:]]{6}$`).FindString(arn[6])
		name, account = strings.TrimSuffix(arn[6], suffix), arn[4]
		visible = arn[3] == c.region && (suffix == "" || suffix == arnSuffix)
	}
	if s.denied[name] || account != s.account {
		action := "secretsmanager:" + c.operation
		return nil, identity{}, newAPIError(
			"AccessDeniedException",
			"User: arn:aws:iam::%s:user/test is not authorized to perform: %s on resource: %s because no identity-based policy allows the %s action",
			s.account,
			action,
			c.SecretID,
			action,
		)
	}
	if s.secrets[name] == nil || !visible {
		return nil, identity{}, newAPIError(
			"ResourceNotFoundException",
			"Secrets Manager can't find the specified secret.",
		)
	}
	return s.secrets[name], s.newIdentity(c.region, name), nil
}

// findActiveSecret is findSecret for the operations that are rejected for a secret scheduled for deletion.
func (s *Store) findActiveSecret(c request) (*secret, identity, *apiError) {
	found, id, apiErr := s.findSecret(c)
	if apiErr == nil && found.deleted {
		apiErr = newAPIError(
			"InvalidRequestException",
			"You can't perform this operation on the secret because it was marked for deletion.",
		)
	}
	return found, id, apiErr
}
