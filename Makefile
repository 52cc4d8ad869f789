# `make help` lists the targets. All but those marked [tools] need only Go, make and git.

export CGO_ENABLED := 0

VERSION  ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo v0.0.0-dev)
BINDIR   ?= $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)
FUZZTIME ?= 1m
# ARGS goes to `go test` or to the demo: make test ARGS='-run TestScripts/apply'
ARGS     ?=

# The tests run programs that they build, which Go's test cache does not track.
GOTEST := go test -count=1 -timeout=30m

# Third-party programs are installed in the user's cache, in one directory per version of their list.
TOOL_LIST  := test/e2e/tools.txt
CACHE      := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tiersecret
TOOLS      := $(CACHE)/tools-$(firstword $(shell cksum < $(TOOL_LIST)))
WITH_TOOLS := PATH="$(TOOLS)/bin:$$PATH"
# So is the QEMU guest, per version of the script that builds it.
NODE_GUEST := $(CACHE)/node-$(firstword $(shell cksum < hack/build-node))

# The compiler collects garbage only near its memory limit. The demo and the tests share all that it compiles.
WITH_FAST_COMPILE := GOGC=off GOMEMLIMIT=1536MiB
# Downloads the servers' modules while the demo compiles. If it fails, their build reports why.
PREFETCH_SERVERS := go list -C test/servers -deps k8s.io/kubernetes/cmd/kube-apiserver go.etcd.io/etcd/server/v3 >/dev/null 2>&1

.DEFAULT_GOAL := build
.PHONY: build install krew-install demo test faults fuzz e2e e2e-node bench lint docs servers tools help

build: ## Build kubectl-tiersecret and tiersecret-cmp into bin/
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/ ./cmd/...

install: build ## Install the plugin and its completion symlink into BINDIR (Go's bin directory)
	mkdir -p "$(BINDIR)"
	install -m 0755 bin/kubectl-tiersecret "$(BINDIR)/kubectl-tiersecret"
	ln -sf kubectl-tiersecret "$(BINDIR)/kubectl_complete-tiersecret"

krew-install: build tools ## Pack this machine's archive into dist/ and install it with krew [tools]
	$(WITH_TOOLS) hack/krew-install $(VERSION)

demo: ## Change, review and roll back a 19-app tenant; ARGS=-stay keeps the servers up
	@echo 'Compiling the demo. The first run also downloads its modules, and builds etcd and kube-apiserver.'
	@[ -n "$$KUBEBUILDER_ASSETS" ] || $(PREFETCH_SERVERS) &
	@$(WITH_FAST_COMPILE) go run ./test/demo $(ARGS)

test: servers ## Run the unit, property and command-line tests, and a sample of the faults
	$(GOTEST) ./... $(ARGS)

faults: servers ## Inject every fault at every request
	go test -C test/faults -count=1 -timeout=3h -all $(ARGS)

fuzz: ## Run each fuzz target for FUZZTIME
	@git grep -o '^func Fuzz[[:alnum:]_]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$target"; \
		go test -run='^$$' -fuzz="^$$target\$$" -fuzztime=$(FUZZTIME) "./$${file%/*}" || exit; \
	done

e2e: servers tools ## Test against Argo CD, moto, kubectl, krew and others [tools]
	$(WITH_TOOLS) $(GOTEST) -tags=e2e $$(grep -rlE '^//go:build .*e2e' --include='*.go' cmd pkg test | sed 's|/[^/]*$$||; s|^|./|' | sort -u) $(ARGS)

e2e-node: $(NODE_GUEST)/root.img servers tools ## Test beside a real kubelet in a QEMU guest; needs Debian 12 [tools]
	$(WITH_TOOLS) NODE_GUEST="$(NODE_GUEST)" $(GOTEST) -tags=e2e,node ./test/e2e -run=TestNode -parallel=2 -timeout=2h $(ARGS)

$(NODE_GUEST)/root.img:
	hack/build-node "$(NODE_GUEST)"

bench: servers tools ## Measure speed against the shell pipeline; ARGS=-run=fleet picks a section [tools]
	$(WITH_TOOLS) go run ./test/bench $(ARGS)

lint: ## Run golangci-lint, at the version pinned in hack/lint/go.mod
	go tool -modfile=hack/lint/go.mod golangci-lint run $(ARGS)

docs: ## Regenerate the command reference
	go run ./hack/docs

servers: ## Build etcd and Kubernetes into the user's cache; the first run takes minutes
	@$(WITH_FAST_COMPILE) go run ./hack/servers

tools: $(TOOLS)/.complete ## Install the programs in test/e2e/tools.txt from conda-forge into the user's cache

$(TOOLS)/.complete:
	@command -v micromamba >/dev/null || { \
		echo 'error: micromamba is not installed, and this target needs it to fetch the programs in $(TOOL_LIST)'; \
		echo 'hint: `brew install micromamba`, or follow "Micromamba Installation" in the Mamba documentation'; \
		exit 2; } >&2
	rm -rf "$(TOOLS)"
	micromamba create --quiet --yes --prefix "$(TOOLS)" --override-channels -c conda-forge --file $(TOOL_LIST)
	touch "$@"

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' Makefile
