package parallel_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
)

func TestEachIsBoundedAndSurvivesAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		errs := parallel.Each(3, make([]int, 9), func(i, _ int) error {
			if time.Sleep(time.Second); i == 4 {
				panic("CANARY")
			}
			return nil
		})
		if rounds := time.Since(start) / time.Second; rounds != 3 { // synctest's clock is exact
			t.Errorf("nine tasks, three at a time, took %d rounds", rounds)
		}
		for i, err := range errs {
			if (err != nil) != (i == 4) || err != nil && strings.Contains(err.Error(), "CANARY") {
				t.Errorf("task %d: %v", i, err)
			}
		}
	})
}

func TestEachVisitsEveryItemOnce(t *testing.T) {
	for _, c := range []struct{ limit, items int }{{0, 0}, {4, 0}, {0, 3}, {1, 3}, {4, 3}, {4, 100}} {
		visits := make([]atomic.Int32, c.items)
		parallel.Each(c.limit, make([]int, c.items), func(i, _ int) error {
			visits[i].Add(1)
			return nil
		})
		for i := range visits {
			if n := visits[i].Load(); n != 1 {
				t.Errorf("%d items, %d at a time: item %d was visited %d times", c.items, c.limit, i, n)
			}
		}
	}
}

func TestMemoComputesOncePerKey(t *testing.T) {
	var memo parallel.Memo[int, int32]
	var calls atomic.Int32
	parallel.Each(20, make([]int, 20), func(i, _ int) error {
		_, err := memo.Get(i%2, func() (int32, error) { return calls.Add(1), nil })
		return err
	})
	if calls.Load() != 2 {
		t.Errorf("%d calls for two keys", calls.Load())
	}
}
