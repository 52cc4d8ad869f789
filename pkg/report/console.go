package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/terminal"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

const (
	// minProgressInterval separates two progress lines of one stage when the output is not a terminal.
	minProgressInterval = 2 * time.Second
	// maxErrorsPerHint are printed as text. The JSON has all of them.
	maxErrorsPerHint = 10
	maxNamedTenants  = 3
)

// Console is standard error: progress, logs, warnings and errors.
type Console struct {
	*terminal.Writer

	isInteractive bool

	// mutex guards the fields below.
	mutex        sync.Mutex
	lastProgress time.Time
	lastWaiting  map[string]string
	lastWave     orchestrate.Progress
}

// NewConsole returns a Console that redraws its progress on a terminal, and prints plain lines elsewhere.
func NewConsole(out io.Writer) *Console {
	return &Console{
		Writer:        terminal.NewWriter(out),
		isInteractive: terminal.IsInteractive(out),
		lastProgress:  time.Now(),
		lastWaiting:   map[string]string{},
	}
}

// PrintProgress shows how many tenants of a fleet have completed a stage, until PrintWave is called.
func (c *Console) PrintProgress(stage string, doneCount, totalCount int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if totalCount > 1 && c.lastWave.Stage == "" &&
		(c.isInteractive || doneCount == totalCount || time.Since(c.lastProgress) > minProgressInterval) {
		c.lastProgress = time.Now()
		c.Print(
			fmt.Sprintf("%s %d of %d tenants", stage, doneCount, totalCount),
			c.isInteractive && doneCount < totalCount,
		)
	}
}

// PrintWaiting shows what a monitored tenant is waiting for, whenever that changes.
func (c *Console) PrintWaiting(tenant string, apps verify.Result) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	isFinished := func(app verify.AppResult) bool { return !app.Health.IsTransient() }
	waiting := slices.DeleteFunc(slices.Clone(apps), isFinished)
	if len(waiting) == 0 {
		return
	}
	const format = "%s: %d of %d apps up to date; waiting because %s"
	text := fmt.Sprintf(format, tenant, len(apps)-len(waiting), len(apps), waiting[0].Detail)
	if c.lastWaiting[tenant] != text {
		c.lastWaiting[tenant] = text
		c.Print(text, false)
	}
}

type message struct{ kind, text, hint string }

// PrintProblems prints a report's warnings and errors. A message that several tenants share is printed once.
func (c *Console) PrintProblems(r Report) {
	messages, isFleet := groupMessages(r), len(r.Tenants) > 1
	sameHintCount := 0
	for index, m := range messages.keys {
		if sameHintCount++; sameHintCount <= maxErrorsPerHint || m.hint == "" || isFleet {
			c.Printf("%s: %s%s", m.kind, formatTenantPrefix(messages.names[m], isFleet), m.text)
		}
		if index+1 < len(messages.keys) && messages.keys[index+1].hint == m.hint && m.hint != "" {
			continue
		}
		if sameHintCount > maxErrorsPerHint && !isFleet {
			c.Printf("error: and %d more like these", sameHintCount-maxErrorsPerHint)
		}
		if sameHintCount = 0; m.hint != "" {
			c.Printf("hint: %s", m.hint)
		}
	}
}

func groupMessages(r Report) orderedGroups[message] {
	var tenantsByMessage orderedGroups[message]
	addErrors := func(err error, tenant string) {
		for _, part := range usererror.Split(err) {
			tenantsByMessage.add(message{"error", part.Error(), usererror.GetHint(part)}, tenant)
		}
	}
	for _, tenant := range r.Tenants {
		for _, warning := range tenant.Warnings {
			tenantsByMessage.add(message{kind: "warning", text: warning}, tenant.Tenant)
		}
	}
	for _, tenant := range r.Tenants {
		addErrors(tenant.Err, tenant.Tenant)
	}
	addErrors(r.Err, "")
	return tenantsByMessage
}

func formatTenantPrefix(tenants []string, isFleet bool) string {
	switch {
	case !isFleet || tenants[0] == "":
		return ""
	case len(tenants) > maxNamedTenants:
		return fmt.Sprintf("%s and %d more: ", tenants[0], len(tenants)-1)
	default:
		return strings.Join(tenants, ", ") + ": "
	}
}

// PrintUniqueKeys suggests a value for uniqueKeys, as YAML. It prints nothing if there are no keys.
func (c *Console) PrintUniqueKeys(keys []string) {
	if len(keys) == 0 {
		return
	}
	quoted := make([]string, len(keys))
	for index, key := range keys {
		quoted[index] = strconv.Quote(key)
	}
	c.Printf("These keys differ in all tenants. To keep it so, add those that must to the config:")
	c.Printf("uniqueKeys: [%s]", strings.Join(quoted, ", "))
}
