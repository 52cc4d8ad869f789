// Package planfile saves plans for review, and holds a later run to them.
//
// Nothing in the file is executed. The run plans again from the config, at the file's source versions, and proceeds
// only if it arrives at the same changes. So an edited file cannot name a source or an object that the config does not.
package planfile

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

const (
	kind   = "tiersecret/plan"
	format = 1
	// MaxBytes is the limit of a plan file. A tenant with 19 changed apps takes about 9 KB.
	MaxBytes = 48 << 20

	newPlanHint = "make a new plan with `diff --out`"
)

// File is a saved plan for one or more tenants.
type File struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
	// All reports that the plan was made with --all, so that it goes out in waves if the config has any.
	All   bool        `json:"all,omitzero"`
	Only  []string    `json:"only,omitzero"`
	Plans []plan.Plan `json:"plans"`
}

// Write saves the plans, which must have their Basis.
func Write(path string, file File) error {
	file.Kind, file.Format = kind, format
	file.Plans = slices.Clone(file.Plans)
	for index := range file.Plans {
		file.Plans[index] = trimPlan(file.Plans[index])
	}
	encoded, err := json.Marshal(file, json.Deterministic(true))
	if err == nil && len(encoded) > MaxBytes {
		return usererror.New("the plan has %d bytes, and the limit is %d", len(encoded), MaxBytes).
			Hint("make one for each --shard")
	}
	if err == nil {
		err = os.WriteFile(path, append(encoded, '\n'), 0o644)
	}
	if err != nil {
		return usererror.New("cannot save the plan: %w", err).Hint("check --out")
	}
	return nil
}

// trimPlan omits what neither a reviewer nor Review needs: the orphans that it does not delete,
// and the writes, which the applying run computes anew.
func trimPlan(p plan.Plan) plan.Plan {
	trimmed := p
	trimmed.Secrets, trimmed.Orphans = slices.Clone(p.Secrets), nil
	for index := range trimmed.Secrets {
		trimmed.Secrets[index].Write = nil
	}
	for _, orphan := range p.Orphans {
		if orphan.Delete {
			trimmed.Orphans = append(trimmed.Orphans, orphan)
		}
	}
	return trimmed
}

// Discard removes path if it is a saved plan.
func Discard(path string) error {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // there is no plan to remove
	}
	if _, err := Read(path); err != nil {
		return nil //nolint:nilerr // nor is any other file removed
	}
	return os.Remove(path)
}

// Read opens a saved plan.
func Read(path string) (*File, error) {
	input, err := os.Open(path)
	if err != nil {
		return nil, usererror.New("cannot read the plan: %w", err).Hint("check --plan")
	}
	defer func() { _ = input.Close() }()
	if info, err := input.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, usererror.New("%s has %d bytes, and the limit of a plan is %d", path, info.Size(), MaxBytes).
			Hint("check --plan")
	}
	file, err := Decode(io.LimitReader(input, MaxBytes))
	if err != nil {
		return nil, usererror.New("%s %w", path, err).Hint(newPlanHint)
	}
	return file, nil
}

// Decode returns an error that is a predicate, and that quotes nothing: the input may be a document with secret values.
func Decode(input io.Reader) (*File, error) {
	var file File
	err := json.UnmarshalRead(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), &file,
		json.WithUnmarshalers(json.UnmarshalFromFunc(newCountLimit())))
	switch _, isSyntax := errors.AsType[*jsontext.SyntacticError](err); {
	case file.Kind == kind && file.Format > format:
		return nil, usererror.New("has format %d, and this release reads format %d", file.Format, format)
	case errors.Is(err, errTooManyElements):
		return nil, errTooManyElements
	case isSyntax && (file.Kind == kind || errors.Is(err, io.ErrUnexpectedEOF)):
		return nil, errors.New("is truncated or is not valid JSON")
	case err != nil || file.Kind != kind || file.Format != format:
		return nil, errors.New("is not a plan that `diff --out` saved")
	}
	for index, saved := range file.Plans {
		if saved.Basis == nil ||
			index > 0 && strings.Compare(file.Plans[index-1].Subject.Tenant, saved.Subject.Tenant) >= 0 {
			return nil, errors.New("has an incomplete or a repeated tenant")
		}
	}
	if len(file.Plans) == 0 {
		return nil, errors.New("has no tenant")
	}
	return &file, nil
}
