package workload

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// setItems adds the edits that turn existing, which are items of one of owner's lists, into desired.
// Items with the same identityField correspond. An obsolete item is rewritten into a missing one, so a list never both
// gains and loses items.
func (c *Change) setItems(
	owner *yamledit.Node,
	insert func(...yamledit.Value) yamledit.Edit,
	existing []*yamledit.Node,
	desired []yamledit.Map,
	identityField string,
) {
	obsolete := slices.Clone(existing)
	var missing []yamledit.Map
	for _, entry := range desired {
		identity := entry.GetText(identityField)
		index := slices.IndexFunc(obsolete, func(item *yamledit.Node) bool {
			return item.Get(identityField).Text() == identity
		})
		if index >= 0 {
			c.setFields(obsolete[index], entry)
			obsolete = slices.Delete(obsolete, index, index+1)
		} else {
			missing = append(missing, entry)
		}
	}
	var added []yamledit.Value
	for _, entry := range missing {
		if len(obsolete) == 0 {
			added = append(added, entry)
			continue
		}
		c.setFields(obsolete[0], entry)
		obsolete = obsolete[1:]
	}
	c.Edits = append(c.Edits, yamledit.RemoveAll(obsolete, owner)...)
	if len(added) > 0 {
		c.Edits = append(c.Edits, insert(added...))
	}
}

// setFields adds the edits that give item the strings of fields. It keeps the item's other fields.
func (c *Change) setFields(item *yamledit.Node, fields yamledit.Map) {
	for _, field := range fields {
		switch value := field.Value.(type) {
		case yamledit.Text:
			c.setText(item.Get(field.Name), string(value))
		case yamledit.Map:
			c.setFields(item.Get(field.Name), value)
		}
	}
}
