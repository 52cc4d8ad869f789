package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// explainNoChange returns why a rollback has nothing to take back, or nil if that is no error.
func (r *rollback) explainNoChange(rotations []document.Key) error {
	tenant, changes, number := r.snapshot.Tenant.Name, r.operation.Changes, r.findNewestSelected()
	isMonitored := len(changes.Revisions) > 0
	isLatestChange := r.source == "" && changes.AfterRevision == 0 && len(changes.Keys) == 0
	switch {
	case isMonitored && slices.ContainsFunc(changes.Revisions, r.getRevisions().IsRolledBack):
		return r.repeatIfSet(r.selectRepetition(changes.Revisions).repeated)
	case len(r.result.UnrevertedApps) > 0:
		return nil
	case len(rotations) > 0 && len(changes.Keys) == 0:
		const format = "the change of revision %d of %s is %w of %s, whose earlier value may no longer work"
		return usererror.New(format, number, tenant, ErrOnlyRotation, formatKeys(rotations)).
			Hint("%s", r.suggestCommands(rotations))
	case isMonitored && number > 0:
		return usererror.New("revision %d of %s changed no key that has not been changed again since", number, tenant).
			Hint("history lists the revisions")
	case isLatestChange && number > 0:
		return usererror.New("revision %d of %s gave no app a value that can be taken back", number, tenant).
			Hint("history lists the revisions; select an earlier one with --to-revision")
	case r.deployed.Pending && r.deployed.Cause.IsReversal(): // an earlier run of this rollback was interrupted
		return r.repeatIfSet(&r.deployed)
	default:
		return nil
	}
}

// findNewestSelected returns the number of the newest selected revision, or 0.
func (r *rollback) findNewestSelected() int {
	newest := 0
	for number := range r.keysByRevision {
		newest = max(newest, number)
	}
	return newest
}

func (r *rollback) repeatIfSet(repeated *state.Revision) error {
	if repeated == nil {
		return nil
	}
	r.repeated, r.next, r.result.UnrevertedApps = repeated, newAssignment(), nil
	return r.repeat()
}

// suggestCommands returns the two rollbacks that an operator can mean if the selected change is only a rotation.
func (r *rollback) suggestCommands(rotations []document.Key) string {
	command := r.operation.FormatCommand("rollback", r.snapshot.Tenant.Name)
	words := []string{command}
	for _, key := range document.FormatKeys(rotations) {
		words = append(words, "--key", shellquote.Quote(key))
	}
	byKey := strings.Join(words, " ")
	hint := fmt.Sprintf("if the earlier value still works, `%s` takes the rotation back", byKey)
	for index := len(r.listAffectedRevisions()); index < len(r.lineage)-1 && !r.lineage[index].Cause.IsReversal(); index++ {
		changes, err := listChanges(r.pass, r.lineage[index])
		if err != nil || len(changes) > 0 && !isOnlyRotation(changes) {
			return fmt.Sprintf(
				"`%s --to-revision %d` takes back the edit before it, and keeps the rotation; %s",
				command,
				r.lineage[index].Parent,
				hint,
			)
		}
	}
	return hint
}
