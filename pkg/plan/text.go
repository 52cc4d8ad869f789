package plan

import (
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// FormatSources returns the sources that exist, with their versions, on one line.
func FormatSources(sources []Source) string {
	var texts []string
	for _, tier := range sources {
		switch tier.Version {
		case "": // an optional source that does not exist
		case source.LocalURL:
			texts = append(texts, tier.URL)
		default:
			texts = append(texts, tier.URL+"@"+source.ShortenVersion(tier.Version))
		}
	}
	return strings.Join(texts, ",")
}

// FormatHolds describes the holds, and how they end, on one line.
func FormatHolds(holds []Hold) string {
	if len(holds) == 0 {
		return ""
	}
	texts := make([]string, len(holds))
	for index, hold := range holds {
		texts[index] = hold.Describe()
	}
	return strings.Join(texts, " and ") + ", " + HoldEnd
}
