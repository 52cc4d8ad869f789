package model

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

// keyOrder maps the path of each object in a value to the names of its members, in order.
type keyOrder map[string][]string

// addPath appends each name in path to its parent, unless the parent has it.
func (o keyOrder) addPath(path string) {
	parent := ""
	for name := range strings.SplitSeq(path, ".") {
		if !slices.Contains(o[parent], name) {
			o[parent] = append(o[parent], name)
		}
		parent += name + "."
	}
}

func (o keyOrder) isEqual(other keyOrder) bool { return maps.EqualFunc(o, other, slices.Equal) }

func parseKeyOrder(value []byte) (keyOrder, error) {
	order, decoder := keyOrder{}, jsontext.NewDecoder(bytes.NewReader(value))
	for {
		_, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return order, nil
		}
		if err != nil {
			return nil, err
		}
		names := slices.Collect(decoder.StackPointer().Tokens())
		if len(names) > 0 {
			order.addPath(strings.Join(names, "."))
		}
	}
}

// resolveKeyOrder returns the order of the app's merged value: a key has the position of its first occurrence.
func (s sources) resolveKeyOrder(app string) keyOrder {
	order := keyOrder{}
	for _, tier := range []document{s.getShared(), s.own} {
		for _, key := range tier.listKeys() {
			if key.block == commonBlock || key.namesApp(app) {
				order.addPath(key.path)
			}
		}
	}
	order.addPath(rotatingPath)
	return order
}

// followsSourceOrder reports whether the app has no held key, and has the key order of the sources.
func (t *tenant) followsSourceOrder(app string) bool {
	isHeld := slices.ContainsFunc(listPaths(), func(path string) bool { return t.isHeld(appKey{app, path}) })
	return !isHeld && t.observed.keyOrders[app].isEqual(t.lastRead.resolveKeyOrder(app))
}

// mayRevertReordering reports whether the latest revision is a rollback that may have restored an earlier key order.
func (t *tenant) mayRevertReordering() bool {
	latest := t.getLatestRevision()
	isNewRollback := latest.injections == nil && (latest.kind == kindRollback || latest.kind == kindUnspecified)
	return isNewRollback && slices.ContainsFunc(t.revisions, func(r revision) bool { return r.hasReorderedApp })
}

// recordReordering is called after a run that changed only the key order of an app.
func (t *tenant) recordReordering() {
	latest := t.getLatestRevision()
	switch {
	case latest.injections != nil: // the run changed no key
		latest = t.appendRevision(kindChange, "")
	case latest.kind == kindRollback:
		latest.kind = kindUnspecified
	}
	latest.hasReorderedApp = true
}
