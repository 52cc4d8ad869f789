package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/terminal"
)

const (
	// maxMarkdownBytes is below the 65,536 characters of a GitHub comment, in any encoding of them.
	maxMarkdownBytes = 65_000
	// markdownReserveBytes is kept free for a section's markup and the note about omitted lines.
	markdownReserveBytes = 1000
	// maxOpenSectionLines is the size up to which the only section of a comment is expanded.
	maxOpenSectionLines = 40
)

// markdownSection is a collapsed block. Its title is made by this package; users' text appears only in its body.
type markdownSection struct{ title, body string }

// WriteMarkdown prints the report as a pull-request comment. If that would be too long, it
// collapses runs of equal changes, and then omits the last lines.
func (r Report) WriteMarkdown(out io.Writer) error {
	text, isComplete := r.formatMarkdown(true)
	if !isComplete {
		text, _ = r.formatMarkdown(false)
	}
	_, err := io.WriteString(out, text)
	return err
}

func (r Report) formatMarkdown(showAll bool) (text string, isComplete bool) {
	var markdown strings.Builder
	headline := r.formatFleetSummary()
	if r.Err != nil {
		headline = "failed"
	}
	fmt.Fprintf(&markdown, "### tiersecret %s\n\n%s\n", r.Command, headline)
	sections, omittedCount := r.listMarkdownSections(showAll), 0
	for _, section := range sections {
		// A code block is the one construct in which no text has a meaning: no link, mention, HTML or emoji.
		fence := strings.Repeat("`", max(3, findLongestBacktickRun(section.body)+1))
		body := section.body
		freeBytes := maxMarkdownBytes - markdownReserveBytes - markdown.Len() - 2*len(fence)
		if len(body) > freeBytes || omittedCount > 0 {
			if body = body[:strings.LastIndexByte(body[:max(min(freeBytes, len(body)), 0)], '\n')+1]; omittedCount > 0 {
				body = ""
			}
			omittedCount += strings.Count(section.body[len(body):], "\n")
		}
		if body == "" {
			continue
		}
		tag := "details"
		if len(sections) == 1 && strings.Count(body, "\n") <= maxOpenSectionLines {
			tag += " open"
		}
		fmt.Fprintf(
			&markdown,
			"\n<%s><summary>%s</summary>\n\n%sdiff\n%s%[3]s\n\n</details>\n",
			tag,
			section.title,
			fence,
			body,
		)
	}
	if omittedCount > 0 {
		fmt.Fprintf(
			&markdown,
			"\n**%s did not fit in a comment.** `-o json` has all of them.\n",
			formatCount(omittedCount, "more line"),
		)
	}
	return markdown.String(), omittedCount == 0
}

// listMarkdownSections returns the problems first, so that they are never what is omitted.
func (r Report) listMarkdownSections(showAll bool) []markdownSection {
	var problems strings.Builder
	(&Console{Writer: terminal.NewWriter(&problems)}).PrintProblems(r)
	var sections []markdownSection
	if problems.Len() > 0 {
		sections = append(sections, markdownSection{"Errors and warnings", problems.String()})
	}
	if len(r.Tenants) == 1 {
		w := &textWriter{showAll: showAll}
		if r.printTenant(w, r.Tenants[0]); w.text.Len() > 0 {
			sections = append(sections, markdownSection{"Changes", w.text.String()})
		}
		return sections
	}
	r.Tenants = slices.DeleteFunc(slices.Clone(r.Tenants), func(tenant TenantReport) bool {
		return tenant.Err == nil && len(tenant.Holds) == 0 && tenant.Freeze == nil && !tenant.hasDifference()
	})
	for _, group := range r.groupTenants(textWriter{showAll: showAll}) {
		w := &textWriter{showAll: showAll}
		w.writeList("tenants:", group.tenants, "")
		sections = append(
			sections,
			markdownSection{group.formatTitle() + ": " + group.summary, w.text.String() + "\n" + group.body},
		)
	}
	return sections
}

func findLongestBacktickRun(text string) (longest int) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}
