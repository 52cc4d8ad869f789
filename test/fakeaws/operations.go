package fakeaws

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
)

// pageSize is small, since AWS may return fewer results than were asked for and callers must page regardless.
const pageSize = 5

// versionEntry describes a version.
type versionEntry struct {
	VersionID     string   `json:"VersionId"`
	VersionStages []string `json:",omitempty"`
	CreatedDate   float64
}

type writeResponse struct {
	identity

	VersionID string `json:"VersionId,omitempty"`
}

func (s *secret) describeVersion(v version) versionEntry {
	return versionEntry{
		VersionID:     v.id,
		VersionStages: s.listStages(v.id),
		CreatedDate:   float64(v.created.UnixMilli()) / 1000,
	}
}

func (s *Store) getValue(c request) (any, *apiError) {
	if c.VersionID != "" && (len(c.VersionID) < 32 || len(c.VersionID) > 64) {
		return nil, newAPIError(
			"ValidationException",
			"1 validation error detected: Value '%s' at 'versionId' failed to satisfy constraint: Member must have a length from 32 to 64",
			c.VersionID,
		)
	}
	found, id, apiErr := s.findActiveSecret(c)
	if apiErr != nil {
		return nil, apiErr
	}
	staged := found.stages[cmp.Or(c.VersionStage, CurrentStage)]
	index := found.findVersionIndex(cmp.Or(c.VersionID, staged))
	switch {
	case index < 0 && c.VersionID != "":
		return nil, newAPIError(
			"ResourceNotFoundException",
			"Secrets Manager can't find the specified secret value for VersionId: %s",
			c.VersionID,
		)
	case index < 0:
		return nil, newAPIError(
			"ResourceNotFoundException",
			"Secrets Manager can't find the specified secret value for staging label: %s",
			c.VersionStage,
		)
	case c.VersionStage != "" && found.versions[index].id != staged:
		return nil, newAPIError(
			"InvalidRequestException",
			"You provided a VersionStage that is not associated to the provided VersionId.",
		)
	}
	return struct {
		identity
		versionEntry
		value
	}{id, found.describeVersion(found.versions[index]), found.versions[index].value}, nil
}

func (s *Store) listVersions(c request) (any, *apiError) {
	found, id, apiErr := s.findSecret(c)
	if apiErr != nil {
		return nil, apiErr
	}
	var entries []versionEntry
	for _, v := range found.versions {
		if described := found.describeVersion(v); c.IncludeDeprecated || len(described.VersionStages) > 0 {
			entries = append(entries, described)
		}
	}
	// AWS guarantees no order, so use one that is stable and differs from creation order.
	slices.SortFunc(entries, func(a, b versionEntry) int {
		return strings.Compare(hashVersionID(a.VersionID), hashVersionID(b.VersionID))
	})

	start, err := strconv.Atoi(cmp.Or(c.NextToken, "0"))
	if err != nil || start < 0 || start > len(entries) {
		return nil, newAPIError("InvalidNextTokenException", "The NextToken value is invalid.")
	}
	end := min(start+min(cmp.Or(c.MaxResults, pageSize), pageSize), len(entries))
	page := struct {
		identity

		Versions  []versionEntry
		NextToken string `json:",omitempty"`
	}{identity: id, Versions: entries[start:end]}
	if end < len(entries) {
		page.NextToken = strconv.Itoa(end)
	}
	return page, nil
}

func hashVersionID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return string(sum[:])
}

func (s *Store) createSecret(c request) (any, *apiError) {
	if s.secrets[c.Name] != nil {
		return nil, newAPIError(
			"ResourceExistsException", "The operation failed because the secret %s already exists.", c.Name,
		)
	}
	return writeResponse{s.newIdentity(c.region, c.Name), s.addVersion(c.Name, "", c.value)}, nil
}

func (s *Store) putValue(c request) (any, *apiError) {
	_, id, apiErr := s.findActiveSecret(c)
	if apiErr != nil {
		return nil, apiErr
	}
	return writeResponse{id, s.addVersion(id.Name, "", c.value)}, nil
}

func (s *Store) updateStage(c request) (any, *apiError) {
	found, id, apiErr := s.findActiveSecret(c)
	if apiErr != nil {
		return nil, apiErr
	}
	if found.findVersionIndex(c.MoveToVersionID) < 0 {
		return nil, newAPIError("ResourceNotFoundException", "Secrets Manager can't find the specified secret version.")
	}
	found.setStage(c.VersionStage, c.MoveToVersionID)
	return id, nil
}
