package orchestrate

import (
	"slices"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// Stage is what a run or a wave is doing.
type Stage string

// The stages, in their order. StageQueued waits for the earlier waves of other shards.
const (
	StageQueued      Stage = "waiting for other shards"
	StageDelivering  Stage = "delivering"
	StageRollingOut  Stage = "rolling out"
	StageBaking      Stage = "baking"
	StageRollingBack Stage = "rolling back"
	StagePassed      Stage = "passed"
)

// Progress describes a run while it waits. Wave and WaveCount are 0 for the tenants' own changes.
type Progress struct {
	Wave, WaveCount int
	// IsExtraCanary marks a tenant that goes ahead of its wave.
	IsExtraCanary bool
	Stage         Stage
	// DoneCount of TotalCount tenants have completed the stage.
	DoneCount, TotalCount int
	// Deadline is when a bake ends.
	Deadline time.Time
}

func (p Progress) at(stage Stage, doneCount, totalCount int) Progress {
	p.Stage, p.DoneCount, p.TotalCount = stage, doneCount, totalCount
	return p
}

func (r *Runner) report(progress Progress) {
	if r.ReportProgress != nil {
		r.ReportProgress(progress)
	}
}

// progressCounter reports on tenants that are verified together. It is safe for concurrent use, and nil reports nothing.
type progressCounter struct {
	report func(Progress)
	base   Progress

	mutex sync.Mutex
	// bakeEnds has each tenant that is no longer rolling out. The time is zero if it has a verdict.
	bakeEnds map[string]time.Time
	deadline time.Time
}

func newProgressCounter(report func(Progress), base Progress) *progressCounter {
	return &progressCounter{report: report, base: base, bakeEnds: map[string]time.Time{}}
}

func (c *progressCounter) update(tenant string, apps verify.Result) {
	if c == nil || apps.HasFailed() {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if bakeEnd := apps.GetBakeEnd(); apps.IsConcluded() || !bakeEnd.IsZero() {
		c.bakeEnds[tenant] = bakeEnd
		c.deadline = slices.MaxFunc([]time.Time{c.deadline, bakeEnd}, time.Time.Compare)
	}
	progress := c.base.at(StageRollingOut, len(c.bakeEnds), c.base.TotalCount)
	if progress.DoneCount == progress.TotalCount && !c.deadline.IsZero() {
		progress.Stage, progress.Deadline = StageBaking, c.deadline
	}
	c.report(progress)
}

func (c *progressCounter) reportRollback() {
	if c != nil {
		c.report(c.base.at(StageRollingBack, 0, 1))
	}
}
