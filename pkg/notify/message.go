package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/grouping"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/terminal"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
)

const (
	// maxMessageCount is how many notifications are sent at once before those of each event are combined.
	maxMessageCount = 10
	// maxDetailCount is how many tenants' details a notification has, and maxDetailBytes the size of each.
	maxDetailCount = 3
	maxDetailBytes = 1000
)

// group has the notices of one notification, sorted by tenant. They have the same event and headline.
type group []Notice

// Message is the body of a notification. Slack and Mattermost display Text, and ignore the other fields.
type Message struct {
	Text  string       `json:"text"`
	Event config.Event `json:"event"`
	// Tenant is the first of Tenants, and Revision is its revision.
	Tenant   string   `json:"tenant"`
	Tenants  []string `json:"tenants"`
	Revision int      `json:"revision"`
	Wave     int      `json:"wave,omitzero"`
	Apps     []string `json:"apps"`
	Keys     []string `json:"keys"`
}

// groupNotices combines equal changes, and the tenants of a wave.
func groupNotices(notices []Notice) []group {
	lists := grouping.ByKey(notices, func(notice Notice) [2]string { return [2]string{notice.Headline, notice.Group} })
	if len(lists) > maxMessageCount {
		lists = grouping.ByKey(notices, func(notice Notice) string { return notice.Headline })
	}
	groups := make([]group, len(lists))
	for index, members := range lists {
		slices.SortStableFunc(members, func(a, b Notice) int { return cmp.Compare(a.Subject.Tenant, b.Subject.Tenant) })
		groups[index] = members
	}
	return groups
}

func (g group) buildMessage() Message {
	first := g[0]
	message := Message{Event: first.Event, Tenant: first.Subject.Tenant, Revision: first.Revision}
	for _, notice := range g {
		message.Tenants = append(message.Tenants, notice.Subject.Tenant)
		message.Apps = append(message.Apps, notice.Apps...)
		message.Keys = append(message.Keys, notice.Keys...)
		message.Wave = max(message.Wave, notice.Wave)
	}
	message.Tenants = listDistinct(message.Tenants)
	message.Apps, message.Keys = listDistinct(message.Apps), listDistinct(message.Keys)

	// A tenant's name has no character of any markup.
	title := wording.FormatList(message.Tenants)
	if message.Wave > 0 {
		title += fmt.Sprintf(" (wave %d)", message.Wave)
	}
	details := g.listDetails()
	if len(message.Keys) > 0 {
		details = append(details, "Keys: "+wording.FormatList(message.Keys))
	}
	message.Text = fmt.Sprintf("tiersecret: %s: %s\n%s", title, first.Headline, formatCodeBlock(details))
	return message
}

// listDetails returns the lines of the first few tenants. Those with a cause come first, since they explain the others.
func (g group) listDetails() []string {
	hasNoCause := func(notice Notice) bool { return notice.Cause == "" }
	explained := slices.DeleteFunc(slices.Clone(g), hasNoCause)
	if len(explained) == 0 {
		explained = g
	}
	var lines []string
	for _, notice := range explained[:min(len(explained), maxDetailCount)] {
		prefix := ""
		if len(g) > 1 {
			prefix = notice.Subject.Tenant + ": "
		}
		if notice.Cause != "" {
			lines = append(lines, prefix+notice.Cause)
		}
		lines = append(lines, prefix+notice.Text)
	}
	return lines
}

// formatCodeBlock keeps users' text from becoming markup. In a code block, Mattermost acts on no mention or link, and
// Slack only on those in angle brackets.
func formatCodeBlock(lines []string) string {
	escaper := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")
	var text strings.Builder
	for _, line := range lines {
		line = strings.ToValidUTF8(line[:min(len(line), maxDetailBytes)], "")
		text.WriteString(escaper.Replace(terminal.Escape(line)) + "\n")
	}
	return "```\n" + text.String() + "```"
}

func listDistinct(names []string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	slices.Sort(names)
	return slices.Compact(names)
}
