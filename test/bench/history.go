package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

// measureHistory lists a change that every tenant of a fleet has just had.
func (b *bench) measureHistory() {
	tenants := b.createTenants("tenant", fleetSize)
	apply := b.newFleetJob(b.createTenant("fleet", sample.DefaultAppCount), tenants)
	b.run(apply)
	b.putNewVersion(tenants...)
	b.run(apply)

	history := apply
	history.args = slices.Concat(apply.args[:1], []string{"history", "--since=1h"}, apply.args[2:])
	times := b.measureMedians(7, history, apply)
	b.printRatio("200 tenants: history --all / idle apply", times[0], times[1], "at most 1")
	b.printRow("its lines", strconv.Itoa(strings.Count(b.run(history), "\n")), "one screen")
}
