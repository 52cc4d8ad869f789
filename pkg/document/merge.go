package document

// merge is jq's a * b * c over objects, lowest first: objects merge, and any other value replaces.
// It merges all objects in one pass, so that the cost is linear in their total size.
func merge(objects ...*node) *node {
	if len(objects) == 1 {
		return objects[0]
	}
	merged := &node{kind: kindObject}
	index := map[string]int{}
	var stacks [][]*node // for each member, the values to merge
	for _, object := range objects {
		merged.layer, merged.offset = object.layer, object.offset
		for _, entry := range object.members {
			i, seen := index[entry.name]
			if !seen {
				i = len(stacks)
				index[entry.name] = i
				stacks = append(stacks, nil)
				merged.members = append(merged.members, member{name: entry.name})
			}
			destination := &merged.members[i]
			if seen && (entry.value.kind != kindObject || stacks[i][0].kind != kindObject) {
				destination.replaced = append(destination.replaced, stacks[i]...)
				stacks[i] = nil
			}
			destination.replaced = append(destination.replaced, entry.replaced...)
			stacks[i] = append(stacks[i], entry.value)
		}
	}
	for i, stack := range stacks {
		merged.members[i].value = merge(stack...)
	}
	return merged
}

// mergeLayers returns common * (block1 * block2 * ...). The grouping matters: a block that replaces an object with a
// scalar does not remove the common keys if a later block makes it an object again.
func (d *Document) mergeLayers(app string) *node { return d.mergeBlocks(d.common, app) }

func (d *Document) mergeBlocks(common *node, app string) *node {
	blocks := d.blocksOf[app]
	if len(blocks) == 0 {
		return common
	}
	return merge(common, merge(blocks...))
}
