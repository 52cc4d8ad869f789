package profile

import (
	"unicode/utf8"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// traits is what a schema can say about a key.
type traits struct {
	*key
	// textType is the type that the app can convert a string to, or else jsonType.
	textType document.Type
	// unitFormat is the schema's format for text with a unit, or empty.
	unitFormat string
	// isResolvedLater reports a placeholder or encrypted text, whose type is unknown.
	isResolvedLater        bool
	isInteger, namesTenant bool
}

func (k *key) computeTraits() traits {
	text := string(k.text.Reveal())
	t := traits{key: k, textType: k.jsonType, isInteger: spring.IsDuration(text) && spring.IsDataSize(text)}
	if k.jsonType != document.TypeString {
		return t
	}
	t.namesTenant = k.tenant.CountMentions(text).Own > 0
	t.isResolvedLater = k.format == naming.FormatSpringJSON && spring.IsResolvedAtStartup(text)
	if k.format != naming.FormatFile {
		t.textType, t.unitFormat = classifyText(text)
	}
	return t
}

func (k *key) isLongText() bool {
	return k.jsonType == document.TypeString && utf8.RuneCount(k.text.Reveal()) >= MinIdentifyingLength
}

// classifyText returns the type that text converts to and, if it has a unit, its format.
func classifyText(text string) (converted document.Type, unitFormat string) {
	_, isBoolean := spring.ParseBoolean(text)
	switch {
	case spring.ParseNumber(text) != nil:
		return document.TypeNumber, ""
	case isBoolean:
		return document.TypeBoolean, ""
	case spring.IsDuration(text):
		return document.TypeString, schema.FormatDuration
	case spring.IsDataSize(text):
		return document.TypeString, schema.FormatDataSize
	default:
		return document.TypeString, ""
	}
}
