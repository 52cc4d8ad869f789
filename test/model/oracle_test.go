package model

import (
	"maps"
	"slices"
)

// oracle predicts the delivered content of one tenant.
type oracle struct {
	apps      []string
	delivered content
	holds     []hold
}

// hold maps each key of one rollback to its rejected value, which may be absent.
type hold map[appKey]string

// deliver is a pipeline run: it ends each hold that has an edited key, and delivers every key that is not held.
func (o *oracle) deliver(desired content) {
	o.holds = slices.DeleteFunc(o.holds, func(rejected hold) bool { return rejected.isEditedIn(desired) })
	for _, key := range listChangedKeys(o.delivered, desired) {
		if !o.isHeld(key) {
			o.delivered.setValue(key, desired[key])
		}
	}
}

// revert gives keys their content in earlier. It returns the new hold, which omits the keys that were already held.
func (o *oracle) revert(keys []appKey, earlier content) hold {
	created := hold{}
	for _, key := range keys {
		index := o.findHold(key)
		switch {
		case earlier[key] == o.delivered[key]:
		case index < 0:
			created[key] = o.delivered[key]
		case o.holds[index][key] == earlier[key]:
			delete(o.holds[index], key)
		}
		o.delivered.setValue(key, earlier[key])
	}
	o.addHold(created)
	return created
}

// holdAddedApp adds app to a hold at each key where all other apps with its value are held, and agree on the kept
// content. It returns false if those apps are in different holds, since it is unspecified which one app joins.
func (o *oracle) holdAddedApp(app string) bool {
	for _, path := range listPaths() {
		key := appKey{app, path}
		peers := o.listPeers(key)
		isSupported := len(peers) > 1 || len(peers) == 1 && o.delivered[key] != absent
		if !isSupported || o.isHeld(key) {
			continue
		}
		index, kept := o.findHold(peers[0]), o.delivered[peers[0]]
		if slices.ContainsFunc(peers, func(peer appKey) bool { return !o.isHeld(peer) || o.delivered[peer] != kept }) {
			continue
		}
		if slices.ContainsFunc(peers, func(peer appKey) bool { return o.findHold(peer) != index }) {
			return false
		}
		o.holds[index][key] = o.delivered[key]
		o.delivered.setValue(key, kept)
	}
	return true
}

// listPeers returns the key in each other app that has key's delivered value, or would have it without its hold.
func (o *oracle) listPeers(key appKey) []appKey {
	var peers []appKey
	for _, app := range o.apps {
		peer := appKey{app, key.path}
		value := o.delivered[peer]
		if o.isHeld(peer) {
			value = o.holds[o.findHold(peer)][peer]
		}
		if peer != key && value == o.delivered[key] {
			peers = append(peers, peer)
		}
	}
	return peers
}

// restore replaces the holds with one per source, for the keys that differ from the sources and do not rotate.
func (o *oracle) restore(current sources) {
	desired, fromShared, fromOwn := current.resolve(o.apps), hold{}, hold{}
	for _, key := range omitRotatingKeys(listChangedKeys(o.delivered, desired)) {
		if current.isSetByShared(key) {
			fromShared[key] = desired[key]
		} else {
			fromOwn[key] = desired[key]
		}
	}
	o.holds = nil
	o.addHold(fromShared)
	o.addHold(fromOwn)
}

// addHold also drops every hold that has no keys.
func (o *oracle) addHold(rejected hold) {
	o.holds = slices.DeleteFunc(append(o.holds, rejected), func(other hold) bool { return len(other) == 0 })
}

// findHold returns the index of the hold that has key, or -1.
func (o *oracle) findHold(key appKey) int {
	return slices.IndexFunc(o.holds, func(rejected hold) bool {
		_, hasKey := rejected[key]
		return hasKey
	})
}

func (o *oracle) isHeld(key appKey) bool { return o.findHold(key) >= 0 }

func (o *oracle) clone() *oracle {
	cloned := &oracle{apps: slices.Clone(o.apps), delivered: maps.Clone(o.delivered)}
	for _, rejected := range o.holds {
		cloned.addHold(maps.Clone(rejected))
	}
	return cloned
}

func (h hold) isEditedIn(desired content) bool {
	for key, rejected := range h {
		if desired[key] != rejected {
			return true
		}
	}
	return false
}
