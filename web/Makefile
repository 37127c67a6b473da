BIN := node_modules/.bin
PAGE := ../service/notelith/server/http/static/index.html
SOURCES := $(shell find src scripts ../proto -type f -not -path 'src/gen/*')

.PHONY: build test lint format

build: $(PAGE)

# It needs Chromium, and the `notelith` command in ../.venv.
test: build
	$(BIN)/playwright test

lint: build
	$(BIN)/tsc
	$(BIN)/biome check --error-on-warnings

format: node_modules/.installed
	$(BIN)/biome check --write

node_modules/.installed: package.json package-lock.json
	npm ci --ignore-scripts --prefer-offline --loglevel=error
	@touch $@

$(PAGE): node_modules/.installed buf.gen.yaml $(SOURCES)
	npm run --silent build
