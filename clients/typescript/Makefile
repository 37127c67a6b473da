BIN := node_modules/.bin
PROTOS := $(shell find ../../proto proto -name '*.proto')

.PHONY: stubs driver helpers test lint format example

stubs: build/.stubs

driver: build/driver

helpers: build/helpers

test: build/.checks
	node --test --test-reporter=dot build/js/test/*.test.js

# Compiling is the type check. No stubs are committed, so none can be stale.
lint: build/.checks
	$(BIN)/biome check --error-on-warnings

format: node_modules/.installed
	$(BIN)/biome check --write

example: build/.package
	scripts/run-example.sh

node_modules/.installed: package.json package-lock.json
	npm ci --ignore-scripts --prefer-offline --loglevel=error
	@touch $@

build/.stubs: node_modules/.installed buf.gen.yaml scripts/index-stubs.js $(PROTOS)
	npm run --silent stubs
	@mkdir -p build && touch $@

build/.package: build/.stubs src/tsconfig.json $(wildcard src/*.ts)
	rm -rf dist
	npm run --silent compile
	@touch $@

build/.checks: build/.package tsconfig.json $(wildcard conformance/*.ts test/*.ts)
	rm -rf build/js
	$(BIN)/tsc
	@touch $@

build/driver build/helpers: build/.checks
	printf '#!/bin/sh\nexec node "$$(dirname "$$0")/js/conformance/$(@F).js" "$$@"\n' > $@
	chmod +x $@
