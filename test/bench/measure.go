package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
)

// measureMedians runs the jobs alternately, once to warm up and then runCount times, and returns each job's median
// duration.
func (b *bench) measureMedians(runCount int, jobs ...job) []time.Duration {
	times := make([][]time.Duration, len(jobs))
	for run := range runCount + 1 {
		for i, j := range jobs {
			if duration := b.measureOnce(j); run > 0 {
				times[i] = append(times[i], duration)
			}
		}
	}
	medians := make([]time.Duration, len(jobs))
	for i := range jobs {
		slices.Sort(times[i])
		medians[i] = times[i][runCount/2]
	}
	return medians
}

// measureMeans runs the jobs runCount times, in a seeded random order in each round, and returns each job's mean
// duration. It suits jobs that write so much that the API server collects garbage in about every other run, which a
// median or a fixed order would charge to one of them.
func (b *bench) measureMeans(runCount int, jobs ...job) []time.Duration {
	random := rand.New(rand.NewPCG(1, 1))
	means := make([]time.Duration, len(jobs))
	for range runCount {
		for _, i := range random.Perm(len(jobs)) {
			means[i] += b.measureOnce(jobs[i]) / time.Duration(runCount)
		}
	}
	return means
}

func (b *bench) measureOnce(j job) time.Duration {
	if j.setup != nil {
		j.setup()
	}
	start := time.Now()
	b.run(j)
	return time.Since(start)
}

// measurePeakMegabytes returns the job's peak memory, the maximum of three runs.
func (b *bench) measurePeakMegabytes(j job) int {
	return max(b.measurePeakOnce(j), b.measurePeakOnce(j), b.measurePeakOnce(j))
}

func (b *bench) measurePeakOnce(j job) (megabytes int) {
	if j.setup != nil {
		j.setup()
	}
	j.args = append([]string{filepath.Join(b.bin, "peak")}, j.args...)
	megabytes, err := strconv.Atoi(b.run(j))
	b.recordError(err)
	return megabytes
}

// recordRequests runs the job without its setup, and returns the requests that it sends to AWS and the API server.
func (b *bench) recordRequests(j job) []proxy.Request {
	b.connectThroughProxy()
	defer b.connectDirectly()
	b.Recorder.DrainRequests()
	b.run(j)
	return b.Recorder.DrainRequests()
}

func (b *bench) countRequests(j job) int { return len(b.recordRequests(j)) }

func (b *bench) printRow(name, figure, target string) {
	if b.err == nil {
		fmt.Fprintf(os.Stdout, "  %-52s %-38s %s\n", name, figure, target)
	}
}

// printRatio prints numerator / denominator.
func (b *bench) printRatio(name string, numerator, denominator time.Duration, target string) {
	b.printRow(
		name,
		fmt.Sprintf(
			"%s / %s = %.2f",
			formatMilliseconds(numerator),
			formatMilliseconds(denominator),
			float64(numerator)/float64(denominator),
		),
		target,
	)
}

func (b *bench) printMemory(name string, j job, target string) {
	b.printRow(name, fmt.Sprint(b.measurePeakMegabytes(j), " MB"), target)
}

// printRoundTrips derives the number of sequential round trips of a job from its slowdown when the proxy delays each
// request.
func (b *bench) printRoundTrips(name string, j job, target string) {
	const delay = 20 * time.Millisecond
	withLatency := func(latency time.Duration) job {
		return j.withSetup(func() {
			if b.Recorder.SetLatency(latency); j.setup != nil {
				j.setup()
			}
		})
	}
	times := b.measureMedians(7, withLatency(delay), withLatency(0))
	b.printRow(
		fmt.Sprintf("%s: round trips of %s", name, delay),
		fmt.Sprintf(
			"%s - %s = %.1f",
			formatMilliseconds(times[0]),
			formatMilliseconds(times[1]),
			float64(times[0]-times[1])/float64(delay),
		),
		target,
	)
}

func formatMilliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
