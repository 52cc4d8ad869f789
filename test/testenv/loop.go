package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
)

// Loop is the product running with --watch.
type Loop struct {
	*Process

	address string
}

// StartLoop adds --watch and a free --metrics-address on loopback to cmd, and returns once the loop has started.
// The caller must call Stop.
func StartLoop(ctx context.Context, cmd *exec.Cmd, logPath string) (*Loop, error) {
	cmd.Args = append(cmd.Args, "--watch", "--metrics-address=127.0.0.1:0")
	process, err := StartProcess(cmd, logPath)
	if err != nil {
		return nil, err
	}
	loop, pattern := &Loop{Process: process}, regexp.MustCompile(`(?s)address(?:=|":")(127\.0\.0\.1:\d+).*\bstarted\b`)
	if err := process.WaitUntil(ctx, func(context.Context) error {
		match := pattern.FindStringSubmatch(process.ReadLog())
		if match == nil {
			return errors.New("it has not logged its start")
		}
		loop.address = match[1]
		return nil
	}); err != nil {
		process.Stop()
		return nil, err
	}
	return loop, nil
}

// GetAddress returns the host and the port of the loop's HTTP server.
func (l *Loop) GetAddress() string { return l.address }

// Fetch returns the body at a path of the loop's HTTP server. Any status but 200 is an error.
func (l *Loop) Fetch(ctx context.Context, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+l.address+path, http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s returned %s: %s", path, response.Status, body)
	}
	return string(body), err
}

// ReadMetric returns the value of a series, which is written with its labels.
func (l *Loop) ReadMetric(ctx context.Context, series string) (float64, error) {
	text, err := l.Fetch(ctx, "/metrics")
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("/metrics has no series %s", series)
	}
	return strconv.ParseFloat(match[1], 64)
}

// CountPasses returns the number of passes that have ended.
func (l *Loop) CountPasses(ctx context.Context) (int, error) {
	count, err := l.ReadMetric(ctx, "tiersecret_pass_duration_seconds_count")
	return int(count), err
}

// WaitForPassCount returns once at least expectedCount passes have ended since the start.
func (l *Loop) WaitForPassCount(ctx context.Context, expectedCount int) error {
	return l.WaitUntil(ctx, func(ctx context.Context) error {
		count, err := l.CountPasses(ctx)
		if err == nil && count < expectedCount {
			return fmt.Errorf("%d passes have ended, expected %d", count, expectedCount)
		}
		return err
	})
}
