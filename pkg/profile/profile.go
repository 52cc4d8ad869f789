// Package profile summarizes tenants' values, and derives from the summaries what holds across a fleet: an index for
// the checks, a comparison, and a schema. It is pure. A summary stays in memory, and its digests are never output.
package profile

import (
	"crypto/sha256"
	"unicode/utf8"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

// MinIdentifyingLength is the length from which two tenants are unlikely to have the same text by chance.
const MinIdentifyingLength = 12

type digest [sha256.Size]byte

func computeDigest(text sensitive.Bytes) digest { return sha256.Sum256(text.Reveal()) }

// key is what is retained of one leaf.
type key struct {
	tenant string
	// name is equal for the spellings of a key, and id also for its variable.
	name, id string
	// elements are those of path.
	elements []string
	path     string
	jsonType document.Type
	// textType is the type that the app can convert a string to, or else jsonType.
	textType document.Type
	// unitFormat is the schema's format for text with a unit, or empty.
	unitFormat string
	digest     digest
	// isResolvedLater reports a placeholder or encrypted text, whose type is unknown.
	isResolvedLater                         bool
	isEmpty, isLong, isInteger, namesTenant bool
	// publicValue is empty unless the key is public.
	publicValue string
}

// appValue is the value of some apps.
type appValue struct {
	apps []string
	keys []*key
}

// Profile is the summary of one tenant.
type Profile struct {
	tenant tenantname.Matcher
	values []appValue
	// shared has each distinct key once, because a tenant's apps have most keys in common.
	shared map[sharedKey]*key
}

type sharedKey struct {
	path        string
	jsonType    document.Type
	format      naming.Format
	digest      digest
	publicValue string
}

// New returns a Profile without apps.
func New(tenant tenantname.Matcher) *Profile {
	return &Profile{tenant: tenant, shared: map[sharedKey]*key{}}
}

// FromStack summarizes what the stack gives its apps. getPublicKeys is called once for apps with the same layers.
func FromStack(
	tenant tenantname.Matcher,
	stack document.Stack,
	getPublicKeys func(app string) document.PublicKeys,
) *Profile {
	p := New(tenant)
	for _, apps := range document.GroupNames(stack.Apps, stack.ComputeLayerKey) {
		p.AddValue(apps, stack.Bind(apps[0]), getPublicKeys(apps[0]))
	}
	return p
}

// AddValue adds the value that the apps have. It may be nil.
func (p *Profile) AddValue(apps []string, value *document.Binding, public document.PublicKeys) {
	added := appValue{apps: apps}
	for leaf := range value.Leaves() {
		identity := sharedKey{leaf.Path(), leaf.Type(), leaf.AppFormat(), computeDigest(leaf.Text()), ""}
		if len(public.Patterns) > 0 {
			identity.publicValue = public.FormatValue(leaf)
		}
		if p.shared[identity] == nil {
			p.shared[identity] = p.newKey(leaf, identity)
		}
		added.keys = append(added.keys, p.shared[identity])
	}
	p.values = append(p.values, added)
}

func (p *Profile) newKey(leaf *document.Binding, identity sharedKey) *key {
	k := &key{
		tenant:      p.tenant.Name,
		name:        leaf.FullName().String(),
		id:          leaf.FullName().Compact(),
		elements:    leaf.ListPathElements(),
		path:        identity.path,
		jsonType:    identity.jsonType,
		textType:    identity.jsonType,
		digest:      identity.digest,
		isEmpty:     leaf.IsEmpty(),
		publicValue: identity.publicValue,
	}
	text := string(leaf.Text().Reveal())
	k.isInteger = spring.IsDuration(text) && spring.IsDataSize(text)
	if k.jsonType != document.TypeString {
		return k
	}
	k.isLong = utf8.RuneCountInString(text) >= MinIdentifyingLength
	k.namesTenant = p.tenant.CountMentions(text).Own > 0
	k.isResolvedLater = identity.format == naming.FormatSpringJSON && spring.IsResolvedAtStartup(text)
	if identity.format != naming.FormatFile {
		k.textType, k.unitFormat = classifyText(text)
	}
	return k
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
