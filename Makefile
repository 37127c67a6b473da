PYTHON ?= python3
# `make run LISTEN=127.0.0.1:7000` picks another port.
LISTEN ?=
# `make bench ARGS='--quick -k import'` and `make test-quick ARGS=tests/mcp` pass arguments on.
ARGS ?=

BIN := .venv/bin
STORE := .notelith
MATURIN := maturin>=1.9,<2
BUF := npx --yes @bufbuild/buf@1.76.0
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
RUST := Cargo.toml Cargo.lock $(shell find rust_* proto -name '*.rs' -o -name Cargo.toml -o -name '*.proto')
# The API that clients may rely on. `make lint` refuses a change to proto/ that would break them.
BASELINE := .ci/api-baseline.binpb

# Makes a target of each SDK whose toolchain is here. Python's is covered with the service.
each_sdk = @for sdk in typescript go java; do \
	if lack=$$(clients/toolchain $$sdk); then $(MAKE) -C clients/$$sdk $(1) || exit; \
	else echo "Skipping the $$sdk SDK: $$lack"; fi; done

# Makes a target of the explorer, if the toolchain that it needs is here.
explorer = @if lack=$$(clients/toolchain $(1)); then $(MAKE) --silent -C web $(2); \
	else echo "Skipping the explorer's $(2): $$lack"; fi

# maturin and PyO3 must find this environment, not one that the shell has activated.
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(CURDIR)/$(BIN)/python
export MATURIN_NO_MISSING_BUILD_BACKEND_WARNING := 1
unexport CONDA_PREFIX

.PHONY: build run test test-quick lint lint-service lint-sdks format stubs baseline docs bench

build: .venv/.built
	$(call explorer,typescript,build)

run: build
	$(BIN)/notelith --store $(STORE) import examples/vault
	$(BIN)/notelith --store $(STORE) serve --http $(if $(LISTEN),--listen $(LISTEN))

# The Python tests build and test the SDKs too, and name each that they skip.
test: build .venv/.test .venv/.semantic .venv/.cluster .venv/.tracing
	cargo test --locked --workspace --quiet
	$(BIN)/pytest -n auto --maxprocesses 8 -p no:benchmark
	$(call explorer,browser,test)

# For the inner loop: the tests that start no server, database, SDK or model. It stops at a failure.
test-quick: build .venv/.test
	$(BIN)/pytest -n auto --maxprocesses 8 -p no:benchmark -x $(or $(ARGS),tests/engine tests/edits tests/schema)

lint: lint-service lint-sdks

lint-service: build .venv/.lint .venv/.semantic .venv/.cluster .venv/.tracing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(MAKE) -C clients/python types
	$(BIN)/lint-imports
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --quiet -- -D warnings
	$(BUF) lint proto
	$(BUF) breaking proto --against $(BASELINE)
	$(BIN)/python tools/generate_stubs.py --check

lint-sdks:
	$(call each_sdk,lint)
	$(call explorer,typescript,lint)

format: .venv/.lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	cargo fmt --all
	$(call each_sdk,format)
	$(call explorer,typescript,format)

stubs: .venv/.lint
	$(BIN)/python tools/generate_stubs.py
	$(BIN)/python tools/generate_api_docs.py
	$(call each_sdk,stubs)

baseline:
	$(BUF) build proto --exclude-source-info --output $(BASELINE)

docs: build
	$(BIN)/python tools/generate_cli_docs.py

bench: build .venv/.test .venv/.bench .venv/.semantic .venv/.cluster .venv/.tracing
	$(BIN)/python -m bench $(ARGS)

.venv/.created:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else \
		"Notelith needs Python 3.11 or later: run make PYTHON=/path/to/python")'
	$(PYTHON) -m venv .venv
	$(PIP) install '$(MATURIN)'
	@touch $@

.venv/.built: .venv/.created pyproject.toml $(RUST)
	@command -v cargo >/dev/null || { echo 'Notelith needs Rust: cargo was not found' >&2; exit 1; }
	$(BIN)/maturin develop --release
	$(BIN)/python -m compileall -q service
	@touch $@

# One extra of pyproject.toml, installed apart from the build so that `make stubs` needs none.
.venv/.test .venv/.lint .venv/.bench .venv/.semantic .venv/.cluster .venv/.tracing: .venv/.%: .venv/.created pyproject.toml
	$(BIN)/python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
		print(*project["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(PIP) install -r $@.txt
	@touch $@
