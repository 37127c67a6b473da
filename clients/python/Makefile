# The tools are those of the checkout's environment.
VENV ?= $(abspath ../../.venv)
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

.PHONY: stubs driver test lint types format example

stubs: | $(BIN)/python
	$(BIN)/python ../../tools/generate_stubs.py

driver: build/driver

build/driver: Makefile | $(BIN)/python
	@mkdir -p build
	@printf '%s\n' '#!/bin/sh' 'here=$$(dirname "$$0")/..' \
		'PYTHONPATH=$$here/src$${PYTHONPATH:+:$$PYTHONPATH} exec "$(BIN)/python" "$$here/conformance/driver.py" "$$@"' >$@
	@chmod +x $@

test: | $(BIN)/python
	$(BIN)/python -m pytest -q -p no:benchmark -p no:cacheprovider

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python ../../tools/generate_stubs.py --check

types: build/example.py | $(BIN)/python
	cd ../.. && $(BIN)/mypy $(addprefix clients/python/,src conformance tests/seen_types.py $<)

format: | $(BIN)/python
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

example: build/example.py | $(BIN)/python
	@test -n "$$NOTELITH_SERVER" || { echo 'Set NOTELITH_SERVER to a server with an empty store' >&2; exit 1; }
	project=$$(mktemp -d) && trap 'rm -rf "$$project"' EXIT && unset PYTHONPATH && \
	cp $< "$$project" && cd "$$project" && \
	$(PIP) wheel --no-deps "$(CURDIR)" && \
	$(BIN)/python -m venv --without-pip venv && \
	$(PIP) --python venv install --no-compile ./*.whl && \
	venv/bin/python -W error example.py

build/example.py: README.md
	@mkdir -p build
	awk '/^```/ { inside = $$0 == "```python"; next } inside' $< >$@

$(BIN)/python:
	$(MAKE) -C ../.. build .venv/.test .venv/.lint
