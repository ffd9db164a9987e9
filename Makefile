# Components are built with these settings too, so that they share Go's cache with teeth.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

.PHONY: build run test lint conformance nightly bench

build:
	go build -o bin/teeth ./cmd/teeth

run: build
	bin/teeth run provenance

test conformance nightly bench: export TEETH_COMPONENTS := build

test: build
	bin/teeth doctor --install kubernetes
	go test -timeout 30m ./...

lint:
	golangci-lint run
	go vet -tags conformance,nightly ./...

# The tests that need more than Go. hack/needs.sh names what is missing.
conformance: build
	hack/needs.sh
	bin/teeth doctor --install kubernetes,cilium
	hack/no-skips.sh go test -tags conformance -timeout 30m -v -p 1 -run '^TestConformance' ./...
	hack/no-skips.sh go test -tags conformance -timeout 60m -v ./suites -run '^TestSuites$$' -ginkgo.label-filter conformance

nightly: conformance
	hack/no-skips.sh go test -tags conformance,nightly -timeout 5h -v ./suites -run '^TestSuites$$' -ginkgo.label-filter nightly

bench: build
	go run ./hack/bench
	go test ./cases/release -run '^$$' -bench HundredJobs
