package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/fakeaws"
	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// watchBench is a fleet whose passes are triggered by events. After the first error, its methods do nothing.
type watchBench struct {
	*bench

	dir     string
	tenants []string
	queue   *testenv.Queue
	loop    *testenv.Loop
}

func (b *bench) measureWatch() {
	const tenantCount = 200
	w := &watchBench{
		bench:   b,
		dir:     b.createTenant("fleet", sample.DefaultAppCount),
		tenants: b.createTenants("watched", tenantCount),
	}
	b.Store.PutString("platform", `{"logging":{"level":"info"}}`)
	b.writeFile(
		filepath.Join(w.dir, "tiersecret.yaml"),
		`sources: ["aws-sm://platform", "aws-sm://{tenant}"]`+"\ntenants: ["+strings.Join(w.tenants, ", ")+"]\n",
	)
	b.run(b.newProductJob(w.dir, "apply", "--all"))

	b.connectThroughProxy()
	w.runLoop("proxied", func() {
		w.countIdleRequests()
		w.measureEventLatency(2)
	})
	b.connectDirectly()
	w.runLoop("direct", w.measureMemory)
}

// runLoop calls measure after the first pass of a new loop.
func (w *watchBench) runLoop(name string, measure func(), flags ...string) {
	var err error
	w.queue, err = w.CreateQueue(w.ctx, name, time.Minute)
	if w.recordError(err); w.err != nil {
		return
	}
	w.Recorder.DrainRequests()
	args := w.newProductJob(w.dir, "apply", "--all", "--interval=24h", "--sqs-queue-url="+w.queue.URL).withArgs(flags...).args
	w.loop, err = testenv.StartLoop(
		w.ctx, w.NewCommand(w.ctx, w.dir, args[0], args[1:]...), filepath.Join(w.Home, name+".log"),
	)
	if w.recordError(err); w.err != nil {
		return
	}
	defer w.loop.Stop()
	w.recordError(w.loop.WaitForPassCount(w.ctx, 1))
	measure()
}

func (w *watchBench) countIdleRequests() {
	readCount, writeCount := 0, 0
	for _, request := range w.Recorder.DrainRequests() {
		if request.Verb == "GetSecretValue" {
			readCount++
		} else if request.IsWrite() {
			writeCount++
		}
	}
	w.printRow(
		"200 idle: source reads and writes of a pass",
		fmt.Sprint(readCount, " and ", writeCount),
		fmt.Sprint(len(w.tenants)+1, " and 0"),
	)
}

// measureEventLatency times from sending an event to the write of the tenant's state, which follows those of all its
// Secrets. versionNumber is that of each tenant's next source version.
func (w *watchBench) measureEventLatency(versionNumber int) {
	const eventCount = 51
	written := make(chan time.Time, eventCount)
	w.Recorder.SetHook(func(exchange *proxy.Exchange) {
		if exchange.Request.IsWrite() && strings.Contains(exchange.Request.Target, "/secrets/tiersecret.state.") {
			written <- time.Now()
		}
	})
	defer w.Recorder.SetHook(nil)
	latencies := make([]time.Duration, eventCount)
	for index := 0; index < eventCount && w.err == nil; index++ {
		w.putNewVersion(w.tenants[index])
		start := time.Now()
		if w.triggerPass(fakeaws.FormatSecretEvent(w.tenants[index], fakeaws.FormatVersionID(versionNumber))); len(written) == 0 {
			w.recordError(
				fmt.Errorf("the event of %s caused no write of a state", w.tenants[index]),
			)
			return
		}
		latencies[index] = (<-written).Sub(start)
		for len(written) > 0 { // a delivery is followed by a second write
			<-written
		}
	}
	slices.Sort(latencies)
	w.printRow(
		"event to 19 written Secrets: median, maximum",
		formatMilliseconds(latencies[eventCount/2])+", "+formatMilliseconds(latencies[eventCount-1]),
		"median under 250 ms",
	)
}

// measureMemory runs passes over all tenants, and changes one tenant before every tenth.
func (w *watchBench) measureMemory() {
	const passCount, windowSize = 1000, 100
	var resident, heapTargets, goroutineCounts []float64
	for index := 0; index < passCount && w.err == nil; index++ {
		if index%10 == 0 {
			w.putNewVersion(w.tenants[index/10])
		}
		w.triggerPass(fakeaws.FormatSecretEvent("platform", ""))
		w.Recorder.DrainRequests()
		resident = append(resident, w.readMetric("process_resident_memory_bytes"))
		heapTargets = append(heapTargets, w.readMetric("go_memstats_next_gc_bytes"))
		goroutineCounts = append(goroutineCounts, w.readMetric("go_goroutines"))
	}
	if w.err != nil {
		return
	}
	formatTrend := func(samples []float64, unit float64) string {
		first := slices.Sorted(slices.Values(samples[:windowSize]))
		last := slices.Sorted(slices.Values(samples[passCount-windowSize:]))
		return fmt.Sprintf("%.0f, then %.0f", first[windowSize/2]/unit, last[windowSize/2]/unit)
	}
	w.printRow("1,000 passes: highest resident memory", fmt.Sprintf("%.0f MB", slices.Max(resident)/1e6), "under 100")
	w.printRow("heap target in the first and last 100", formatTrend(heapTargets, 1e6)+" MB", "flat")
	w.printRow("goroutines in the first and last 100", formatTrend(goroutineCounts, 1), "flat")
}

// triggerPass sends an event, and returns when the next pass has ended.
func (w *watchBench) triggerPass(event string) {
	count, err := w.loop.CountPasses(w.ctx)
	w.recordError(err)
	w.recordError(w.queue.Send(w.ctx, event))
	w.recordError(w.loop.WaitForPassCount(w.ctx, count+1))
}

func (w *watchBench) readMetric(series string) float64 {
	value, err := w.loop.ReadMetric(w.ctx, series)
	w.recordError(err)
	return value
}
