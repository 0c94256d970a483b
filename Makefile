# make            build build/pgchute, its man page, and the licence notices of what it links
# make demo       race plain COPY; or load your own: FILE=my.csv [OPTIONS='{"delimiter": ";"}']
# make test       run every test as built; then the unit tests without assembly, and they and the client's
#                 under the race detector: [RUN=TestName]
# make test-arm64 run the scanner's and encoders' tests for arm64, emulated on other CPUs
# make test-extensions  run the tests of the pgvector and PostGIS encoders, on a PostgreSQL 18 that has both;
#                 then the recipe for pg_cron, on Debian's server
# make matrix     run the server tests on several servers: [VERSIONS=14,15,18] [RUN=TestName]
# make bench      [SCALE=1] [ROUNDS=3] [WORKERS=2,4] [WORKLOADS=orders,events] [CONTENDERS=pgchute,ceiling]
#                 [CHART=x.svg]
# make growth     compare the CPU time of awkward inputs with that of ten times as much: [WORKLOADS=files,chain]
# make chaos      deal random faults to loads, and resume them: [ROUNDS=500] [SEED=0] [REPEAT=1]
#                 [MODES=regexp] [DUMPERS=admin,owner,backup]
# make engines    run the scenarios and the random faults on Citus and TimescaleDB, which PG_CONFIG's server must have:
#                 [RUN=TestName] [ROUNDS=60] [SEED=0] [REPEAT=1] [MODES=regexp]
# make lint       check formatting, vet and lint, the SQL too
# make dist       write archives and Debian packages for amd64 and arm64 to [DIST=build/dist]
# make install    [PREFIX=/usr/local] [DESTDIR=]; also install-client (no extension), uninstall and clean
#
# PG_CONFIG picks the server. demo, test, matrix, bench, growth, chaos and engines use throwaway clusters only.

PREFIX ?= /usr/local
VERSIONS ?= 14,15,18
DIST ?= build/dist

# Tests run in their own folders, where a relative path would be lost.
ifneq ($(findstring /,$(PG_CONFIG)),)
override PG_CONFIG := $(abspath $(PG_CONFIG))
endif
export PG_CONFIG

# Builds, tests and tools compile alike, so that they share Go's build cache.
export CGO_ENABLED = 0
export GOFLAGS := -trimpath $(shell go env GOFLAGS 2>/dev/null)

SOURCES = Makefile go.mod go.sum \
	$(shell find cmd extension-scripts preprocess scan sql -type f ! -name '*_test.go' ! -path '*/testdata/*')
TEST_FLAGS = -count=1 -timeout=30m -run "$$TEST_PATTERN"
GO_TEST = go test $(TEST_FLAGS)
UNIT_TESTS = $$(go list ./... | grep -v -E '/tests(/|$$)')
# Only pgchute load and the emitter of whole files run goroutines side by side. The SQL helpers' sidecar starts none
# that shares data. These server tests drive the two; so does any new one with Client in its name.
CONCURRENT_TESTS = Client TestEmit TestFailedEmit TestVersionNamesTheScanner TestAttachedCommand TestAttachGives \
	TestShards TestManyRejects TestTolerantLoads Scenarios/client TestKeyedModes/client TestRandomFaults//client
# This leaves out the man page's Markdown parser, which compiles regular expressions at every start, so for every chunk.
TAGS = -tags urfave_cli_no_docs
GO_BUILD = go build $(TAGS)
FIND_SHAREDIR = pg_config=$${PG_CONFIG:-$$(.ci/find-server)} && sharedir=$$("$$pg_config" --sharedir)
STAGE = extension-scripts/packaging/stage build/pgchute "$(PREFIX)" "$(DESTDIR)$(PREFIX)"
INSTALLED = bin/pgchute share/doc/pgchute share/man/man1/pgchute.1 share/bash-completion/completions/pgchute \
	share/zsh/site-functions/_pgchute share/fish/vendor_completions.d/pgchute.fish
EMULATOR = $(if $(filter arm64,$(shell go env GOHOSTARCH)),,qemu-aarch64)

.PHONY: build demo test test-arm64 test-extensions matrix bench growth chaos engines lint dist install install-client \
	uninstall clean

.DELETE_ON_ERROR:

build: build/pgchute build/pgchute.1 build/THIRD-PARTY-NOTICES

# These are file targets, so that `sudo make install` after `make` needs no Go.
build/pgchute: $(SOURCES)
	$(GO_BUILD) -o $@ ./cmd/pgchute
	@touch $@

build/linux-%/pgchute: $(SOURCES)
	GOOS=linux GOARCH=$* $(GO_BUILD) -ldflags=-s -o $@ ./cmd/pgchute
	@touch $@

# Only a build without TAGS has this command. It runs here, whichever system the binary is for.
build/pgchute.1: $(SOURCES)
	@mkdir -p $(@D)
	GOOS= GOARCH= go run ./cmd/pgchute man-page >$@

build/THIRD-PARTY-NOTICES: $(SOURCES)
	@mkdir -p $(@D)
	extension-scripts/packaging/notices $(TAGS) ./cmd/pgchute >$@

build/linux-%/THIRD-PARTY-NOTICES: $(SOURCES)
	@mkdir -p $(@D)
	GOOS=linux GOARCH=$* extension-scripts/packaging/notices $(TAGS) ./cmd/pgchute >$@

# These travel unexpanded and by environment, so that any character is safe in them.
unexport FILE OPTIONS RUN
export TEST_PATTERN := $(value RUN)
demo: export DEMO_FILE := $(value FILE)
demo: export DEMO_OPTIONS := $(value OPTIONS)
demo:
	@.ci/need postgresql
	@go run ./tests/demo -file "$$DEMO_FILE" -options "$$DEMO_OPTIONS"

# The race detector cannot see into assembly, so the last pass is without. It takes RUN in place of its own choice.
test:
	@.ci/need postgresql pgbouncer rclone duckdb gcc git dpkg locales
	$(GO_TEST) ./...
	$(GO_TEST) -tags purego $(UNIT_TESTS)
	CGO_ENABLED=1 $(GO_TEST) -race $(UNIT_TESTS)
	export TEST_PATTERN="$${TEST_PATTERN:-$$(echo $(CONCURRENT_TESTS) | tr ' ' '|')}" && \
		CGO_ENABLED=1 $(GO_TEST) -race -tags purego ./tests

test-arm64: build/linux-arm64/pgchute
	@.ci/need $(EMULATOR)
	$(EMULATOR) $< --version | grep 'scanner: neon'
	GOARCH=arm64 $(GO_TEST) -exec '$(EMULATOR)' ./scan \
		$(addprefix ./preprocess/internal/,format/delimited normalize pgtype copyout)

test-extensions:
	@.ci/need duckdb
	pg_config=$$(.ci/get-server 18 vector postgis) && \
		PG_CONFIG=$$pg_config go test -count=1 -tags extensions -run TestExtension ./tests
	@.ci/need postgresql
	@.ci/need pg_cron
	go test -count=1 -tags extensions -run TestRecipeForPgCron ./tests

matrix:
	@.ci/matrix '$(VERSIONS)' $(TEST_FLAGS)

bench:
	@.ci/need postgresql rclone duckdb
	@go run ./tests/bench $(if $(SCALE),-scale '$(SCALE)') $(if $(ROUNDS),-rounds '$(ROUNDS)') \
		$(if $(WORKERS),-workers '$(WORKERS)') -workloads '$(WORKLOADS)' -contenders '$(CONTENDERS)' -chart '$(CHART)'

growth:
	@.ci/need postgresql
	@go run ./tests/bench -growth -workloads '$(WORKLOADS)'

chaos:
	@.ci/need postgresql
	go test ./tests -v -count=1 -timeout=0 -run TestRandomFaults \
		-chaos.rounds '$(or $(ROUNDS),500)' -chaos.seed '$(or $(SEED),0)' -chaos.repeat '$(or $(REPEAT),1)' \
		$(if $(MODES),-chaos.modes '$(MODES)') $(if $(DUMPERS),-chaos.dumpers '$(DUMPERS)')

engines:
	@.ci/need postgresql
	go test ./tests -tags engines -count=1 -timeout=0 -run "TestEngine.*$$TEST_PATTERN" \
		-chaos.rounds '$(or $(ROUNDS),60)' -chaos.seed '$(or $(SEED),0)' -chaos.repeat '$(or $(REPEAT),1)' \
		$(if $(MODES),-chaos.modes '$(MODES)')

lint: build
	@.ci/lint

dist: build $(foreach cpu,amd64 arm64,build/linux-$(cpu)/pgchute build/linux-$(cpu)/THIRD-PARTY-NOTICES)
	@extension-scripts/packaging/dist "$(DIST)"

install: build
	$(FIND_SHAREDIR) && $(STAGE) "$(DESTDIR)$$sharedir/extension"

install-client: build
	$(STAGE)

uninstall:
	for file in $(INSTALLED); do rm -rf "$(DESTDIR)$(PREFIX)/$$file"; done
	if $(FIND_SHAREDIR); then \
		rm -f "$(DESTDIR)$$sharedir/extension/pgchute.control" "$(DESTDIR)$$sharedir/extension"/pgchute--*.sql; fi

clean:
	rm -rf build
