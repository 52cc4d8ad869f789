package report

import (
	"fmt"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/rollout"
)

// PrintWave shows a wave's progress. Calls must not be concurrent.
func (c *Console) PrintWave(progress rollout.Progress) {
	previous := c.lastWave
	isSameStage := previous.Wave == progress.Wave && previous.Stage == progress.Stage
	if isSameStage &&
		(previous.DoneCount == progress.DoneCount || !c.isInteractive && time.Since(c.lastProgress) < minProgressInterval) {
		return
	}
	c.lastWave, c.lastProgress = progress, time.Now()
	c.Print(
		formatWave(progress),
		c.isInteractive && progress.Stage != rollout.StagePassed && progress.Stage != rollout.StageRollingBack,
	)
}

func formatWave(progress rollout.Progress) string {
	text := ""
	if progress.Wave > 0 {
		text = fmt.Sprintf("wave %d of %d: ", progress.Wave, progress.WaveCount)
	}
	switch tenants := formatCount(progress.TotalCount, "tenant"); progress.Stage {
	case rollout.StageBaking:
		return fmt.Sprintf("%sbaking %s until %s", text, tenants, progress.Deadline.Format(time.TimeOnly))
	case rollout.StageDelivering, rollout.StageRollingBack:
		return fmt.Sprintf("%s%s %s", text, progress.Stage, tenants)
	case rollout.StagePassed:
		return fmt.Sprintf("%s%d of %s passed", text, progress.DoneCount, tenants)
	default:
		return fmt.Sprintf("%s%s, %d of %s done", text, progress.Stage, progress.DoneCount, tenants)
	}
}
