# make            build build/pgchute
# make demo       race plain COPY; or load your own: FILE=my.csv [OPTIONS='{"delimiter": ";"}']
# make test       run every test: as built, without assembly, and under the race detector
# make matrix     run the server tests on several servers: [VERSIONS=14,15,18] [RUN=TestName]
# make bench      [SCALE=1] [ROUNDS=3] [WORKERS=2,4] [WORKLOADS=orders,events] [CONTENDERS=pgchute,ceiling]
# make lint       check formatting, vet and lint
# make install    [PREFIX=/usr/local] [DESTDIR=]; also uninstall and clean
#
# PG_CONFIG picks the server. demo, test and bench use throwaway clusters only.

PREFIX ?= /usr/local
VERSIONS ?= 14,15,18

# Tests run in their own folders, where a relative path would be lost.
ifneq ($(findstring /,$(PG_CONFIG)),)
override PG_CONFIG := $(abspath $(PG_CONFIG))
endif
export PG_CONFIG

PROGRAM = $(PREFIX)/bin/pgchute
SOURCES = go.mod go.sum $(shell find cmd extension-scripts preprocess scan sql -type f ! -name '*_test.go' ! -path '*/testdata/*')
TEST_FLAGS = -count=1 -timeout=30m -run "$$TEST_PATTERN"
GO_TEST = go test $(TEST_FLAGS)
# urfave/cli's manual generator would compile regular expressions at every start, and so for every chunk.
GO_BUILD = CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs
FIND_SHAREDIR = pg_config=$${PG_CONFIG:-$$(.ci/find-server)} && sharedir=$$("$$pg_config" --sharedir)

.PHONY: build demo test matrix bench lint install uninstall clean

build: build/pgchute

# A file target, so that `sudo make install` after `make` needs no Go.
build/pgchute: $(SOURCES)
	$(GO_BUILD) -o $@ ./cmd/pgchute
	@touch $@

# These travel unexpanded and by environment, so that any character is safe in them.
unexport FILE OPTIONS RUN
export TEST_PATTERN := $(value RUN)
demo: export DEMO_FILE := $(value FILE)
demo: export DEMO_OPTIONS := $(value OPTIONS)
demo:
	@.ci/need postgresql
	@go run ./tests/demo -file "$$DEMO_FILE" -options "$$DEMO_OPTIONS"

test:
	@.ci/need postgresql gcc
	$(GO_TEST) ./...
	$(GO_TEST) -tags purego ./...
	CGO_ENABLED=1 $(GO_TEST) -race ./...

matrix:
	@.ci/matrix '$(VERSIONS)' $(TEST_FLAGS)

bench:
	@.ci/need postgresql
	@go run ./tests/bench $(if $(SCALE),-scale '$(SCALE)') $(if $(ROUNDS),-rounds '$(ROUNDS)') \
		$(if $(WORKERS),-workers '$(WORKERS)') -workloads '$(WORKLOADS)' -contenders '$(CONTENDERS)'

lint:
	@.ci/lint

install: build/pgchute
	install -D -m 755 build/pgchute "$(DESTDIR)$(PROGRAM)"
	$(FIND_SHAREDIR) && files=$$(mktemp -d) && trap 'rm -rf "$$files"' EXIT && \
		build/pgchute extension-files --program "$(PROGRAM)" "$$files" && \
		install -D -m 644 -t "$(DESTDIR)$$sharedir/extension" "$$files"/*

uninstall:
	rm -f "$(DESTDIR)$(PROGRAM)"
	$(FIND_SHAREDIR) && \
		rm -f "$(DESTDIR)$$sharedir/extension/pgchute.control" "$(DESTDIR)$$sharedir/extension"/pgchute--*.sql

clean:
	rm -rf build
