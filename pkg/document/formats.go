package document

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// initialValueCapacity lets most values be encoded with one allocation.
const initialValueCapacity = 4096

const useFileFormatHint = "move keys that the app does not need into other apps' blocks, or mount its value with format: file"

// encoder converts an app's merged value to the payload of one format.
type encoder interface {
	// encode returns the zero Payload if tree, which has members, gives the app nothing.
	encode(app string, tree *node, findings *collector) payload.Payload
}

type (
	springEncoder struct{ stack Stack }
	envEncoder    struct{}
	fileEncoder   struct{ format naming.AppFormat }
)

func (s Stack) selectEncoder(app string) encoder {
	switch format := s.Formats.GetAppFormat(app); format.Format {
	case naming.FormatEnv:
		return envEncoder{}
	case naming.FormatFile:
		return fileEncoder{format}
	default:
		return springEncoder{s}
	}
}

func (e springEncoder) encode(app string, tree *node, findings *collector) payload.Payload {
	encoded := encodeJSON(tree)
	if len(encoded.Reveal()) > e.getMaxBytes() {
		e.reportTooLarge(app, tree, findings)
		return payload.Payload{}
	}
	e.check(tree, findings)
	return payload.Payload{JSON: encoded}
}

func (e springEncoder) getMaxBytes() int { return getMaxVariableBytes(e.stack.Env) }

func (e springEncoder) reportTooLarge(app string, tree *node, findings *collector) {
	message := fmt.Sprintf("the value of %q is over %d bytes, so its container could not start", app, e.getMaxBytes())
	findings.add(Error, "value-too-large", &node{layer: tree.layer, offset: noOffset}, nil, message, useFileFormatHint)
}

func (e springEncoder) check(tree *node, findings *collector) {
	checkNulls(tree, make(path, 0, 8), findings)
	e.stack.checkOverrides(tree, findings)
}

func (envEncoder) encode(_ string, tree *node, findings *collector) payload.Payload {
	encoded := encodeVariables(flattenVariables(tree, findings))
	if len(encoded.Entries) > 0 {
		encoded.JSON = encodeJSON(tree)
	}
	return encoded
}

func (e fileEncoder) encode(_ string, tree *node, _ *collector) payload.Payload {
	return payload.Payload{Projection: naming.Projection{AppFormat: e.format}, JSON: encodeJSON(tree)}
}

func encodeJSON(tree *node) sensitive.Bytes {
	return sensitive.New(tree.encode(make([]byte, 0, initialValueCapacity)))
}

// checkConfiguredApps warns about a format or a file that is configured for a likely misspelling of an app,
// which would silently get neither. Any other unknown name may be an app of another tenant.
func (s Stack) checkConfiguredApps(findings *collector) {
	names := slices.Collect(maps.Keys(s.Formats.Apps))
	for _, file := range s.Files {
		names = slices.AppendSeq(names, maps.Keys(file.MountPaths))
	}
	slices.Sort(names)
	for _, name := range names {
		if slices.Contains(s.Apps, name) {
			continue
		}
		for _, app := range s.Apps {
			isNamed := slices.Contains(names, app)
			if !isNamed && suggest.IsWithinOneEdit(suggest.Normalize(app), suggest.Normalize(name)) {
				findings.add(
					Warning,
					"app-unknown",
					newSourceNode("appOverrides"),
					nil,
					fmt.Sprintf(
						"%q is not an app of %s, so %s does not get its format or files", name, s.Tenant, app,
					),
					"correct the name, if that is the intended app",
				)
			}
		}
	}
}

// listTierFindings returns the findings of the tier's document, without the notes about Spring for layers that reach
// only other formats.
func (s Stack) listTierFindings(tier Tier) Findings {
	doc := tier.Document
	if s.Formats.Equal(naming.Formats{}) {
		return doc.findings.list
	}
	reachesSpring := map[int]bool{} // by the layer's rank
	for _, app := range s.Apps {
		if tier.AppliesTo(app) && s.Formats.GetAppFormat(app).Format == naming.FormatSpringJSON {
			reachesSpring[0] = true
			for _, block := range doc.blocksOf[app] {
				reachesSpring[block.layer.rank] = true
			}
		}
	}
	var findings Findings
	for index, finding := range doc.findings.list {
		// Every note of a single document is about Spring.
		if finding.Severity != Note || reachesSpring[doc.findings.ranks[index]] {
			findings = append(findings, finding)
		}
	}
	return findings
}
