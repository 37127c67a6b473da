BUF := npx --yes @bufbuild/buf@1.76.0
PROTO := ../../proto
SOURCES := go.mod go.sum $(shell find . -name '*.go' ! -name '*_test.go' ! -path './tools/*')
PLUGINS := build/tools/protoc-gen-go build/tools/protoc-gen-go-grpc

# Every target compiles with the same settings, so that gRPC is compiled once for all of them.
# With -trimpath that includes the example, which has a module cache of its own. The other flags
# leave out what only debuggers use, which shortens a cold build.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -gcflags=all=-dwarf=false -ldflags=-w -tags=grpcnotrace
export CGO_ENABLED := 0
export GOWORK := off

.PHONY: stubs driver helpers load test lint format example

stubs: $(PLUGINS)
	$(BUF) generate $(PROTO)

driver: build/driver

helpers: build/helpers

# The program that bench/ times small reads with.
load: build/load

test:
	go test -vet=off ./...

lint: $(PLUGINS) build/tools/staticcheck
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "run make format: $$files" >&2; exit 1; }
	go mod tidy -diff
	go vet ./...
	go -C tools vet ./...
	build/tools/staticcheck ./...
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && \
		$(BUF) generate $(PROTO) --output "$$fresh" && \
		diff -rq gen "$$fresh/gen" || { echo 'the Go stubs are stale: run make stubs' >&2; exit 1; }

format:
	gofmt -w .

example: build/tools/pack
	tools/run-example

build/driver build/helpers build/load: build/%: $(SOURCES)
	go build -o $@ ./internal/$*
	@touch $@

build/tools/pack: tools/pack/main.go tools/go.mod
	go -C tools build -o ../$@ ./pack
	@touch $@

build/tools/protoc-gen-go: PACKAGE := google.golang.org/protobuf/cmd/protoc-gen-go
build/tools/protoc-gen-go-grpc: PACKAGE := google.golang.org/grpc/cmd/protoc-gen-go-grpc
build/tools/staticcheck: PACKAGE := honnef.co/go/tools/cmd/staticcheck
$(PLUGINS) build/tools/staticcheck: tools/go.mod
	go -C tools build -o ../$@ $(PACKAGE)
	@touch $@
