package report

import (
	"fmt"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
)

// PrintWave shows the progress of a run that waits.
func (c *Console) PrintWave(progress orchestrate.Progress) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	previous := c.lastWave
	isSameStage := previous.Wave == progress.Wave && previous.Stage == progress.Stage
	isTooSoon := !c.isInteractive && time.Since(c.lastProgress) < minProgressInterval
	if isSameStage && (previous.DoneCount == progress.DoneCount || isTooSoon) {
		return
	}
	c.lastWave, c.lastProgress = progress, time.Now()
	isFinal := progress.Stage == orchestrate.StagePassed || progress.Stage == orchestrate.StageRollingBack
	c.Print(formatWave(progress), c.isInteractive && !isFinal)
}

func formatWave(progress orchestrate.Progress) string {
	text := ""
	switch {
	case progress.IsExtraCanary:
		text = fmt.Sprintf("wave %d of %d, extra canary: ", progress.Wave, progress.WaveCount)
	case progress.Wave > 0:
		text = fmt.Sprintf("wave %d of %d: ", progress.Wave, progress.WaveCount)
	}
	switch tenants := formatCount(progress.TotalCount, "tenant"); progress.Stage {
	case orchestrate.StageBaking:
		return fmt.Sprintf("%sbaking %s until %s", text, tenants, progress.Deadline.Format(time.TimeOnly))
	case orchestrate.StageDelivering, orchestrate.StageRollingBack:
		return fmt.Sprintf("%s%s %s", text, progress.Stage, tenants)
	case orchestrate.StagePassed:
		return fmt.Sprintf("%s%d of %s passed", text, progress.DoneCount, tenants)
	default:
		return fmt.Sprintf("%s%s, %d of %s done", text, progress.Stage, progress.DoneCount, tenants)
	}
}
