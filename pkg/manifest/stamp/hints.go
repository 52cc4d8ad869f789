package stamp

import (
	"context"
	"errors"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chartprobe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/suggestion"
)

// checkHint plans request with the settings that err's hint gives, and replaces a hint that does not work.
func (p *Planner) checkHint(ctx context.Context, request appdir.Request, err error) error {
	return suggestion.Check(err, func(settings suggestion.Settings) error {
		request.App = request.App.WithSettings(settings)
		_, errs := p.planEdits(ctx, []appdir.Request{request})
		// The template edit that is the next step has been proven with these settings.
		if noValue, isNoValue := errors.AsType[*chartprobe.NoValueError](errs[0]); isNoValue && noValue.Patch != nil {
			return nil
		}
		return errs[0]
	})
}
