package resolve

import (
	"iter"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// A value that was delivered during a hold equals no combination of versions. It is the value at one point of the
// timeline, with some earlier changes undone. This file enumerates such values, the most likely first.

const (
	// maxCompositionCost bounds the work for one value in one stage. An undo of a value of 4 KB costs 2.
	maxCompositionCost = 40_000
	bytesPerCostUnit   = 4096
	// maxCellCost keeps one base and depth from using all of it.
	maxCellCost = maxCompositionCost / 8
	// maxUndoCount is how many changes may be undone at once.
	maxUndoCount = 6
	// maxSpanLength is how many consecutive saves one undo may cover, as one revision can.
	maxSpanLength = 8
	// maxSplitKeyCount is the size up to which a change's keys are also undone one by one, as by rollback --key.
	maxSplitKeyCount = 8
)

// undo gives keys the content that they have in donor.
type undo struct {
	keys  []document.Key
	donor document.KeyedValue
}

// step is one of an app's distinct values on a timeline.
type step struct {
	value document.KeyedValue
	at    *evaluation
	// edits and rotations are the keys that differ from the next older step.
	edits, rotations []document.Key
}

// composer enumerates one app's values.
type composer struct {
	steps []step
	// formatUndos return to each format that needs no mount path.
	formatUndos []undo
	undosByBase map[int][]undo
	cost        int
}

func (s *search) composeValues(timeline []*evaluation) {
	maxCost := maxCompositionCost
	for _, app := range slices.Sorted(maps.Keys(s.remaining)) {
		for _, hash := range slices.Clone(s.remaining[app]) {
			if value, isFound := s.found[hash]; isFound && len(timeline) > 0 { // another app has the same value
				s.offer(app, value, timeline[0])
			}
		}
		if s.remaining[app] == nil || len(timeline) == 0 {
			continue
		}
		for value, at := range newComposer(app, timeline).enumerate(maxCost) {
			if s.offer(app, value, at); s.remaining[app] == nil {
				break
			}
		}
		if s.remaining[app] != nil {
			maxCost = maxCompositionCost / 10 // the stage has failed, so the other apps only make its error more exact
		}
	}
}

func newComposer(app string, timeline []*evaluation) *composer {
	c := &composer{undosByBase: map[int][]undo{}}
	for _, at := range timeline {
		isRepeated := len(c.steps) > 0 && c.steps[len(c.steps)-1].value.Hash == at.values[app].Hash
		if at.values != nil && !isRepeated {
			c.steps = append(c.steps, step{value: at.getValue(app).KeyedValue, at: at})
		}
	}
	for index := range max(len(c.steps)-1, 0) {
		current, older := &c.steps[index], c.steps[index+1]
		for _, key := range current.value.ListChangedKeys(older.value) {
			if state.IsRotation(key, older.at.listRotatingKeys(app), current.at.listRotatingKeys(app)) {
				current.rotations = append(current.rotations, key)
			} else {
				current.edits = append(current.edits, key)
			}
		}
	}
	stack := timeline[0].stack
	for _, format := range []naming.Format{naming.FormatSpringJSON, naming.FormatEnv} {
		stack.Apps, stack.Formats = []string{app}, naming.Formats{Default: naming.AppFormat{Format: format}}
		donor := newEvaluation(stack, timeline[0].tiers).getValue(app).KeyedValue
		c.formatUndos = append(c.formatUndos, undo{[]document.Key{document.FormatKey}, donor})
	}
	return c
}

// enumerate yields values with the point that each is based on, by the sum of the base's age and the number of undos.
func (c *composer) enumerate(maxCost int) iter.Seq2[document.Value, *evaluation] {
	return func(yield func(document.Value, *evaluation) bool) {
		for sum := 1; sum < len(c.steps)+maxUndoCount; sum++ {
			for depth := max(sum-len(c.steps)+1, 1); depth <= min(sum, maxUndoCount); depth++ {
				base, cellEnd := c.steps[sum-depth], c.cost+maxCellCost
				for value := range c.combine(base.value, c.getUndos(sum-depth), depth) {
					if !yield(value.Value, base.at) || c.cost > maxCost {
						return
					}
					if c.cost > cellEnd {
						break
					}
				}
			}
		}
	}
}

// combine yields base with each choice of depth undos applied, those of the newest changes first.
func (c *composer) combine(base document.KeyedValue, undos []undo, depth int) iter.Seq[document.KeyedValue] {
	return func(yield func(document.KeyedValue) bool) {
		if depth == 0 {
			yield(base)
			return
		}
		for last := depth - 1; last < len(undos); last++ {
			for partial := range c.combine(base, undos[:last], depth-1) {
				if !yield(c.apply(partial, undos[last])) {
					return
				}
			}
		}
	}
}

func (c *composer) apply(value document.KeyedValue, change undo) document.KeyedValue {
	c.cost += 1 + len(value.JSON.Reveal())/bytesPerCostUnit
	return value.Replace(change.keys, change.donor)
}

// getUndos returns the undos that give distinct results on the step at baseIndex, newest first.
func (c *composer) getUndos(baseIndex int) []undo {
	if undos, isCached := c.undosByBase[baseIndex]; isCached {
		return undos
	}
	base := c.steps[baseIndex].value
	isSeen := map[string]bool{base.Hash: true}
	var undos []undo
	for _, candidate := range slices.Concat(c.formatUndos, c.listUndos(baseIndex)) {
		if hash := c.apply(base, candidate).Hash; !isSeen[hash] {
			isSeen[hash] = true
			undos = append(undos, candidate)
		}
	}
	c.undosByBase[baseIndex] = undos
	return undos
}

func (c *composer) listUndos(baseIndex int) []undo {
	var undos []undo
	for oldest := baseIndex; oldest < len(c.steps)-1; oldest++ {
		change, donor := c.steps[oldest], c.steps[oldest+1].value
		undos = append(undos, undo{change.rotations, donor})
		var span []document.Key
		for newest := oldest; newest >= max(baseIndex, oldest-maxSpanLength+1); newest-- {
			span = slices.Concat(span, c.steps[newest].edits)
			undos = append(undos, undo{span, donor})
		}
		if keys := slices.Concat(change.edits, change.rotations); len(keys) > 1 && len(keys) <= maxSplitKeyCount {
			for _, key := range keys {
				undos = append(undos, undo{[]document.Key{key}, donor})
			}
		}
	}
	return slices.DeleteFunc(undos, func(candidate undo) bool { return len(candidate.keys) == 0 })
}
