// Package profile summarizes tenants' values, and derives from the summaries what holds across a fleet: an index for
// the checks, a comparison, and a schema. It is pure. A summary stays in memory.
package profile

import (
	"crypto/sha256"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/grouping"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

// MinIdentifyingLength is the length from which two tenants are unlikely to have the same text by chance.
const MinIdentifyingLength = 12

type digest [sha256.Size]byte

func computeDigest(text sensitive.Bytes) digest { return sha256.Sum256(text.Reveal()) }

// key is what is retained of one leaf.
type key struct {
	tenant tenantname.Matcher
	// name is equal for the spellings of a key, and id also for its variable.
	name, id string
	// elements are those of path.
	elements []string
	path     string
	format   naming.Format
	jsonType document.Type
	text     sensitive.Bytes
	digest   digest
	isEmpty  bool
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
	// shared has each key once, because a tenant's apps have most keys in common.
	shared map[sharedKey]*key
}

type sharedKey struct {
	origin      document.LeafID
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
	for _, apps := range grouping.ByKey(stack.Apps, stack.ComputeLayerKey) {
		p.AddValue(apps, stack.Bind(apps[0]), getPublicKeys(apps[0]))
	}
	return p
}

// AddValue adds the value that the apps have. It may be nil.
func (p *Profile) AddValue(apps []string, value *document.Binding, public document.PublicKeys) {
	added := appValue{apps: apps}
	for leaf := range value.Leaves() {
		identity := sharedKey{origin: leaf.GetID()}
		if len(public.Patterns) > 0 {
			identity.publicValue = public.FormatValue(leaf)
		}
		if p.shared[identity] == nil {
			p.shared[identity] = p.newKey(leaf, identity.publicValue)
		}
		added.keys = append(added.keys, p.shared[identity])
	}
	p.values = append(p.values, added)
}

func (p *Profile) newKey(leaf *document.Binding, publicValue string) *key {
	name, text := leaf.FullName(), leaf.Text()
	return &key{
		tenant:      p.tenant,
		name:        name.String(),
		id:          name.Compact(),
		elements:    leaf.ListPathElements(),
		path:        leaf.Path(),
		format:      leaf.AppFormat(),
		jsonType:    leaf.Type(),
		text:        text,
		digest:      computeDigest(text),
		isEmpty:     leaf.IsEmpty(),
		publicValue: publicValue,
	}
}
